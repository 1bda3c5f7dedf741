"""What a scheduler tells the program that sends its mail about a job."""

from typing import NamedTuple


class JobMail(NamedTuple):
    """The job that a mail is about, and who gets the mail."""

    job: str  # an id that `JobNotation.parse_id` takes
    owner: str  # the id of the principal whose job it is
    requeued: bool
    to_its_owner: bool  # False for an address that the owner chose, which may be anyone's
    tasks: int  # of the array that the mail sums up, or 0
