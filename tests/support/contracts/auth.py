"""The contract of the authentication seam, which every `Authenticator` must pass.

To test a back end, subclass `AuthenticatorContract` and give it two fixtures: `auth`, set up so that this process is
both the server and a node, and `stranger`, the id of some other, ordinary principal that has a name.
"""

import os
import re

import pytest

from harbor_slurm.auth import signing
from harbor_slurm.util.errors import Code, Refused

PAYLOAD = signing.payload("POST", "/v1/jobs", b"{}")


def assert_refused(auth, credential, payload=PAYLOAD):
    with pytest.raises(Refused) as refusal:
        auth.verify(credential, payload)
    assert refusal.value.code is Code.BAD_CREDENTIAL


class AuthenticatorContract:
    def test_a_credential_names_who_signed_it(self, auth):
        auth.check()
        auth.self_test()
        signer = auth.verify(auth.sign(PAYLOAD), PAYLOAD)
        assert signer.id == auth.local_user(os.geteuid()).id and signer.runs_the_server
        assert signer.speaks_for(None) and signer.speaks_for("n1")

    def test_a_credential_fits_in_a_header(self, auth):
        assert re.fullmatch("[!-~]{1,1000}", auth.sign(PAYLOAD))

    def test_a_credential_works_once_and_the_same_request_can_be_signed_again(self, auth):
        credential = auth.sign(PAYLOAD)
        auth.verify(credential, PAYLOAD)
        assert_refused(auth, credential)
        assert auth.verify(auth.sign(PAYLOAD), PAYLOAD).runs_the_server

    @pytest.mark.parametrize("other", [("POST", "/v1/dismiss", b"{}"), ("POST", "/v1/jobs", b"{ }")])
    def test_a_credential_is_good_for_no_other_request(self, auth, other):
        assert_refused(auth, auth.sign(PAYLOAD), signing.payload(*other))

    @pytest.mark.parametrize("credential", ["", "nonsense", "\N{SNOWMAN}"])
    def test_what_is_no_credential_is_refused(self, auth, credential):
        assert_refused(auth, credential)

    def test_an_altered_credential_is_refused(self, auth):
        credential = auth.sign(PAYLOAD)
        middle = len(credential) // 2
        other = "B" if credential[middle] == "A" else "A"
        assert_refused(auth, credential[:middle] + other + credential[middle + 1 :])

    def test_a_principal_is_found_again_by_its_id_and_by_its_name(self, auth, stranger):
        principal = auth.principal(stranger)
        assert principal.id == auth.named(principal.name).id == stranger and stranger in principal.label

    @pytest.mark.parametrize("name", ["no-such-person", "", "a\0b"])
    def test_an_unknown_name_is_nobody(self, auth, name):
        assert auth.named(name) is None

    def test_an_ordinary_principal_has_only_the_rights_that_it_is_listed_for(self, auth, stranger):
        principal = auth.principal(stranger)
        assert not (principal.is_superuser or principal.runs_the_server)
        assert not (principal.speaks_for(None) or principal.speaks_for("n1"))
        assert principal.is_listed_in(["%no-such-group", principal.name])
        assert not principal.is_listed_in(["%no-such-group", "no-such-person"]) and not principal.is_listed_in([])

    def test_root_on_this_host_is_the_superuser(self, auth):
        assert auth.local_user(0).is_superuser
