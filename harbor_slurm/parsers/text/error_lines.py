"""Classifies one line of any program's output: an error and how grave, part of a stack trace, progress, or other.

Nothing here knows a particular program. It knows how languages' run times, loggers and people word an error.
"""

import re
from enum import Enum, IntEnum
from typing import NamedTuple


class Level(IntEnum):
    """How grave an error line is."""

    TROUBLE = 1  # it reports something that failed, without the word error; it counts only as a program's last words
    ERROR = 2  # programs often go on after one
    EXCEPTION = 3
    FATAL = 4  # the program says that it stops, though it may be one of many that a job runs
    ABORT = 5  # its run time has stopped it


class Kind(Enum):
    """What a line shows of whether its program is still working."""

    NEUTRAL = "blank, a rule, a stack frame, a warning, clearing up or a site's summary"
    ERROR = "error"
    PROGRESS = "progress"
    LOGGED = "a logger's ordinary record"
    ORDINARY = "anything else"


class Error(NamedTuple):
    """An error that one line reports."""

    level: Level
    message: str  # the line without its logger's header
    type: str = ""  # of an exception


# By these the scan finds candidates anywhere in a log. TROUBLE is sought only where a program stops.
SIGNS = (
    "Error", "ERROR", "Exception", "EXCEPTION", "Fatal", "fatal", "FATAL", "CRITICAL", "SEVERE", "Abort", "abort",
    "ABORT", "panic", "error:", "error :", "error!", r"error\]", "error in", "error on ", "error at ", "error while ",
    "error occurred", "error termination", "Traceback ", "Assertion", "assertion", "Check failed", "terminate called",
    "terminating with", "terminating due", "forrtl: ", "STOP ", "Execution halted", r"\[E::", ": line ", ": not found",
    "eceived signal", "aught signal", "core dumped", "EEEEE",
    "by signal", "with signal", "BUG: ", "EXITING", "Caused by:", "command not found", " input:",
)  # fmt: skip


def _any(*ways: str) -> re.Pattern[str]:
    return re.compile("|".join(ways))


_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|NOTE|WARN(?:ING)?|ERROR|CRITICAL|FATAL|SEVERE)"
_TIME = r"(?:\d{2,4}[-/]\d\d(?:[-/]\d{2,4})?[T _]*)?\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_SOURCE_LINE = r"[\w./-]+\.(?:py|cc|cpp|c|h|cu|go|rs):\d+"
_HEADER_PART = _any(
    rf"\[? ?(?P<level>{_LEVEL}) *\]?(?![\w(]| (?:in|on|at|from|STOP|TERM)\b)",
    rf"\[(?P<lower>(?i:{_LEVEL}))\]",
    r"level=(?P<logfmt>\w+)",
    rf"\[?(?P<letter>[IWEF])(?:\d{{3,8}} {_TIME}(?: +\d+)?| (?={_SOURCE_LINE}\]))",  # glog
    rf"\[{_TIME} (?P<spdlog>[IWEFC]) \d+ \d+\]",
    rf"(?P<time>{_TIME})",
    r"\[[^\]\[]{1,80}\]",
    rf"{_SOURCE_LINE}\]?",
    r"[-:|](?=[ \w\[])",
    r"[\w.]+(?= +[-|] | \[?(?:INFO|WARN|DEBUG|ERROR))",  # a logger's name
)
_LETTERS = {"I": "INFO", "W": "WARN", "E": "ERROR", "F": "FATAL", "C": "FATAL"}
_RULE = re.compile(r"[\W_]*$")
_FRAME = _any(
    r"\s*File (?:\".*\", line \d|[/~<]\S*:\d)",  # Python, and IPython
    r"\s*(?:[\^~ ]+$|\[Previous line rep|(?:-+> )?\d+ {4}|[│|] +(?:❱ *)?\d+ |[│|] +\S+:\d+ in )",
    r"\s*(?:at \S.*(?:\)|:\d+)\s*(?:~?\[.*)?$|\.\.\. \d+ (?:more|common))",  # Java, Node, Rust and gfortran
    r"\s*(?:#\d+ |frame #|@ |\[ ?\d+\] |\d+: \S|<?[\w:<>,]+(?: as \S+)?::\S+$)",  # numbered frames
    r"\s*(?:0x[0-9a-f]{4}|\S+\(\S*\+0x|/\S+:\d+ \+0x|\S+ +[0-9A-F]{12,16} |[0-9a-f]{6,}-[0-9a-f]{6,} )",
    r".*(?:\[0x[0-9a-f]{6,}\]|\(0x[0-9a-f]{6,} in )",
    r"\s*(?:\[C\]|\S+:\d+): in \S",  # Lua
    r"\s*(?:goroutine \d|created by \S+$|Calls: |in expression starting at|Exception raised from |From \S+$)",
    r"[\s*]*(?i:(?:stack ?|back ?|call ?)trace(?:back)?|traceback|image +PC)\b",
)
_SOURCE_CODE = _any(
    r"\s*(?:raise|throw new|assert|except|import|def|class|echo|printf|export|grep|fprintf|trap|from [\w.]+ import) ",
    r"\s*(?:\++ \S|> \w+.*(?:<-|\())",  # as `set -x` and R echo it
    r"\s*(?:(?:el)?if .*(?::|then|\{)$|(?:print|println!?|stop|cat)\(|(?:self\.|_)?log(?:ger|ging)?\.\w+\()",
    r"\s*#(?:SBATCH|!| [a-z])",
    r"\s*(?:[\w.-]+ ?[:=] ?\[ ?['\"]|- ['\"]|\w+=['\"])",  # a setting
)
_TYPE = r"(?:[A-Za-z_][\w$]*(?:\.|::))*(?:[A-Z]\w*?)?(?:Error|Exception|Throwable)"
_EXCEPTION = re.compile(
    r"(?:^\W*|: +|\] ?|\" |\) ?|[Cc]aused by:? )(?:LoadError: )*"
    rf"(?P<type>(?!(?:Error|Exception)\b){_TYPE}|Exception(?=: ))(?:\([\w.]+\))?(?::(?: |$)|$|\(.*\)$| \{{)"
)
_FATAL = _any(
    r"(?i:\bfatal(?: +\w+){0,2} +(?:error|exception)|\bfatal ?[:!\]])|(?<!: )\bFATAL\b|: FATAL\W+\w",
    r"(?i:\b(?:unrecoverable|irrecoverable|critical|unhandled|uncaught) (?:\w+ )?(?:error|exception))",
    r"(?i:\babnormal termination|\bruntime error:|^\W*abort(?:ed|ing)?\b(?! on| \w+: \d))|\[ABORT\]",
    r"(?i:\b(?:terminated|killed|died) (?:by|with|from|of) signal)|^BUG: |\bEXITING\b",
    r"E{5,} +R{4,}",  # the word, drawn large
)
_ABORTS = _any(
    r"(?i:\berror termination|\berror stop\b)|Fortran runtime error:|forrtl: (?:severe|error)",
    r"^ *(?:Fortran )?STOP +(?!0\b|OK\b)\S",
    r"(?i:\bassert(?:ion)?(?: failed| failure|:? .{1,300} failed))",
    r"(?i:\b(?:received|caught) signal:? \(?(?:SIG(?:ABRT|FPE|ILL)|[468]\b))",
    r"^panic: |\bpanicked at |\bterminate called |\bterminating (?:with|due to) ",
    r"^Exception in thread \"main\"|^ERROR: LoadError|^Execution halted",
    r"\(core dumped\)|: +\d+ (?:Aborted|Abort trap|Floating point exception|Illegal instruction|Terminated|Trace/)",
    r"\b(?:free|malloc|realloc|munmap_chunk)\(\): |^double free or corruption|stack smashing detected",
)
_ERROR = _any(
    r"(?<![\w.=/-])(?:ERROR\b|(?:[Ee]rror|Exception)(?: ?\(\w+\)| ?\[\w+\]| #?\d+)? ?(?::(?!:)|!))(?![=/])",
    r"(?:^\W*|[:\]] +)(?:[Aa]n? )?(?:[\w-]+ )?(?:[Ee]rror|[Ee]xception)"
    r" (?:in|on|at|from|while|when|during|code|(?:has )?occurr?ed|(?:was )?(?:detected|encountered)|[a-z]+ing)\b",
    r"^\W*Error\W*$|^Error [a-z]|^Caused by:$|^\w+ in (?:user )?input:$|\w_ERROR(?:_LOG)?:|\[E::",
    r"^\S+: (?:line )?\d+: \S.*: \S|: command not found|^\S+: line \d+: (?:syntax|unexp)",  # the shell
)
_FAILED = (
    r"can ?not|can't|could ?not|couldn't|unable to|impossible to|fail(?:ed|ure|s)?|errors?|exception"
    r"|not (?:found|enough|supported|allowed|permitted|defined|available|recognized|implemented|a valid|converged?)"
    r"|(?:does ?n[o']t|do not|did not) (?:exist|match|converge|fit|support|have|contain)|(?:is|not) a directory"
    r"|no such|no (?:\w+ ){1,3}(?:found|available|to make)|unbound variable|denied|refused|timed out|must (?:be|have)"
    r"|insufficient|exceed(?:s|ed)|too (?:many|few|large|small|big|long)|out.of.(?:memory|range|bounds|resources)"
    r"|read-only file system"
    r"|abort(?:ed|ing)?|terminated|killed|died|dying|crash(?:ed)?|corrupt(?:ed|ion)?|segfault|halted|stopping|cancell?ed"
    r"|diverged|nans? (?:found|detected|in)|have different|giving up|bailing|exiting (?:with|due|because)|non-?zero"
    r"|(?:exit|return)(?:ed)?(?: with)?(?: exit)? (?:code|status):? -?[1-9]\d*"
)
_AMISS = r"missing|undefined|invalid|illegal|unknown|unrecogni[sz]ed|unsupported|unexpected(?:ly)?|mismatch"
_ENDS = r"^usage: | at \S+ line \d+(?:, <\w*> line \d+)?\.$|^\++ exit [1-9]|fehler|\berreur\b|_FULL_ERROR=1"
_TROUBLE = re.compile(rf"(?i){_ENDS}|(?<![a-z])(?:{_FAILED}|{_AMISS})(?![a-z])")
_SAYS_IT_FAILED = re.compile(
    rf"(?i)^(?!(?:rm|rmdir|kill|pkill|tput|stty): )(?:.*(?:{_ENDS}|(?<![a-z])(?:{_FAILED})(?![a-z]))"
    rf"|(?:[\w./-]+: )*\W*(?:{_AMISS}) (?!.*(?:finished|done|completed|: \d+ \w+$)))"
)
_AS_PERROR = re.compile(r"[\w./-]+: .*\b(?:failed|cannot|can't|unable to)\b.*: [A-Z][a-z]+(?: [a-z/]+)+$")
_BAD_NEWS = re.compile(
    r"(?i)\b(?:exit|return)(?:ed)?(?: with)?(?: exit)? (?:code|status):? -?[1-9]"
    r"|\bnans? (?:found|detected)\b.*\b(?:stopping|aborting)"
)

# What sounds like an error and is none.
_CALM = _any(
    r"(?i:^\W*(?:(?!\W*(?:error|fatal))\S+:? ){0,2}"
    r"(?:warn(?:ing)?\b(?! *\w*(?:error|exc))|(?:note|notice|info|debug|hint|tip|deprecat\w+) ?(?:\d? ?[:\]|]|- )))",
    r"(?i:\b(?:ignoring|(?<!be )ignored|non-?fatal|not fatal|harmless|continuing|retrying|skipping)\b)",
    r"(?i:\b(?:will (?:retry|continue|try|be ignored)|falling back|falls? ?back to)\b)",
    r"^(?:(?!(?i:error|fatal|exception)).){0,80}? (?:WARN(?:ING)?|DEBUG|INFO) ",  # after a header of any shape
    r"\wWarning\b|\b(?:NCCL|UCX) +(?:INFO|DEBUG|TRACE)\b",
)
_FIGURE = r"[-+]?(?:\d*\.\d+(?:e[-+]?\d+)?|\de[-+]\d+)"
_NO_ERROR = re.compile(
    r"(?i)\b(?:rms|rmse|std\.?|standard|mean|max(?:imum)?|min(?:imum)?|avg|average|abs(?:olute)?|rel(?:ative)?|squared?"
    r"|residual|truncation|estimated?|train(?:ing)?|test|val(?:id(?:ation)?)?|l[12]|top-?\d|energy|force|total|final"
    r"|word|percent|numerical|no|zero|0|without)[ _-]errors?\b(?! *:? *[a-z]{3,} [a-z]|: ['\"])"
    rf"|\berrors?\b[\w ()]{{0,24}}?[ :=]+{_FIGURE}%?\s*(?:$|[,|;()]|\w+ ?[:=]|[a-z/]{{1,8}}$)"
    r"|\berrors? (?:rate|bars?|estimate|norm|tolerance|function|model|correct\w+)"
    r"|\b(?:std|standard )err(?:or)?\b"
    r"|\b(?:errors?|failed|failures?|abort\w*) ?[:=] ?(?:0+|none|null|false|\"\")(?![\w.])"
    r"|\b(?:0|no|none|zero) (?:\w+able )?(?:\w+ )?(?:failed|failures?|errors?|missing|invalid)\b"
    r"|\berror(?: file| log| path| output)? ?[:=] ?\S*\.(?:err|log|txt|out)$|https?://\S+"
    r"|terminated (?:successfully|normally)|\b0 of \d+ \w+ failed|error summary: 0 .*"
    r"|\berror(?: code)?: (?:no error|0)\b(?!\.)"
    r"|\bSTOP (?:ALL DONE|normal|success)|early.stopping|stopping criteri\w+|core ?dump: .*"
)
_A_FIGURE = re.compile(rf"(?i)[ :=]*(?:{_FIGURE}|0)\s*$")  # `ERROR = 3e-7`
_A_TALLY = re.compile(r"(?i)(?!.*(?:exit|return|code|status|rc\b|errno))[\w .#()/,%-]+[:=] *[\d.,]+ ?%?$")
_A_FILE = re.compile(r"(?<![\w.-])[\w.-]*(?:/[\w.-]+){2,}|(?<![\w-])[\w-]+\.(?:log|txt|csv|out|err|dat)\b")

# What shows that a program is at work, or was.
_PROGRESS = _any(
    r"\d+/\d+ \[\d[\d:]*<|'loss': |SamplesPerSec|(?:samples|tokens|images)/s|HTTP/1\.1\" 200",
    r"(?i:\b(?:iter(?:ation)?|step|epoch|batch)\b[ :=\[']*\d.*\b(?:\w*loss|elapsed|tps|seconds))",
)
_COUNTED = _any(
    r"(?i:\b(?:iter(?:ation)?|(?:time)?step|epoch|batch|cycle|frame|processed|generation)\b[ :=#\[']*\d)",
    r"(?i:\btime ?= ?\d)",
    r"^(?: +[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?){3,}\s*$",  # a table's row
)
_CLEARING_UP = re.compile(
    r"(?i)shut(?:ting)? ?down|clean(?:ing)? ?up|clos(?:ing|ed)|destroy|terminat|exit|kill|signal|abort|stopp|finaliz"
    r"|\b(?:copy|copied|remov|delet|moving|staging|sync|upload|archiv|scratch|leaving)"
    r"|^\W*(?:wandb|srun|slurmstepd)\b|\b(?:NCCL|UCX) +[A-Z]{4}|^(?:real|user|sys)\s+\d"
    r"|\b(?:for more (?:info|details)|please |see (?:the|also|http)|https?://)"
    # What a site's Epilog, or `seff`, adds to the output.
    r"|\b(?:job|cpus?|mem(?:ory)?|nodes?|(?:wall|run)?time|elapsed|user|account|partition|state|cores?|cluster|usage"
    r"|efficiency|gpus?|queue|submit\w*|start\w*|end\w*|rss|host\w*|rank|name)\b[\w ()/-]{0,24}[:=]"
)
_WENT_WELL = re.compile(
    r"(?i)\b(?:done|finished|completed?|success(?:ful(?:ly)?)?|succeeded|converged|passed|normal (?:termination|end)"
    r"|terminated normally|saved|written|wrote|total (?:wall |run |elapsed )?time)\b"
)


def header_off(text: str) -> tuple[str, str]:
    """Splits a line into its logger's level and its message, which keeps its indentation.

    The level is `TIME` if the header has only a time, and empty if there is no header.
    """
    at, level = len(text) - len(text.lstrip()), ""
    start = 0
    while part := _HEADER_PART.match(text, at):
        named = part["level"] or part["lower"] or part["logfmt"] or _LETTERS.get(part["letter"] or part["spdlog"])
        if named and level not in ("", "TIME"):
            break
        level = named.upper() if named else level or ("TIME" if part["time"] else "")
        start = part.end() + (text[part.end() : part.end() + 1] == " ")
        at = len(text) - len(text[part.end() :].lstrip())
    return (level, text[start:]) if level else ("", text)


def is_source_code(text: str) -> bool:
    return bool(_SOURCE_CODE.match(text))


def is_frame(message: str) -> bool:
    return bool(_FRAME.match(message))


def is_rule(message: str) -> bool:
    """Whether the message is blank, or drawn with signs alone."""
    return bool(_RULE.match(message))


def is_progress(text: str) -> bool:
    return bool(_PROGRESS.search(text[:400]))


def went_well(text: str) -> bool:
    return bool(_WENT_WELL.search(text)) and error_in(text) is None


def error_in(text: str) -> Error | None:
    """Returns the error that a line reports, if any. The line must be without the labels that tools put before it."""
    logged, message = header_off(text[:1000])
    grave = logged.startswith(("ERR", "CRIT", "FATAL", "SEVERE"))
    words = message.strip()
    if (is_source_code(message) and not words.startswith("+ exit ")) or (is_rule(words) and not grave):
        return None
    if not grave and logged not in ("", "TIME"):
        return _passed_on(words) if logged == "INFO" else None
    if words.startswith("Traceback (most recent call last)"):
        return Error(Level.EXCEPTION, words)
    exception = _EXCEPTION.search(words)
    type = exception["type"] if exception else ""
    if exception and exception.start() < 3:
        return Error(Level.EXCEPTION, words, type)
    if (is_frame(message) or (grave and message.startswith("    ") and not _ERROR.search(words))) and not exception:
        return None
    remainder = _NO_ERROR.sub("", words)
    calm = _CALM.search(remainder)
    if calm and (calm.start() < 3 or "fatal" in calm[0].lower()):
        return None
    if _ABORTS.search(remainder):
        return Error(Level.ABORT, words, type)
    if logged in ("FATAL", "SEVERE") or _FATAL.search(remainder):
        return Error(Level.FATAL, words, type)
    if calm:
        return None
    if exception:
        return Error(Level.ERROR if grave else Level.EXCEPTION, words, type)
    if (grave and not _A_FIGURE.match(words)) or _ERROR.search(remainder):
        return Error(Level.ERROR, words)
    is_trouble = _TROUBLE.search(_A_FILE.sub("", remainder)) and not (is_progress(words) or _A_TALLY.match(words))
    return Error(Level.TROUBLE, words) if is_trouble else None


def _passed_on(words: str) -> Error | None:
    """Finds an error in an INFO record, since a launcher logs its child's output and exit status at that level."""
    if exception := _EXCEPTION.match(words):
        return Error(Level.ERROR, words, exception["type"])
    return Error(Level.TROUBLE, words) if _BAD_NEWS.search(words) else None


def says_it_failed(message: str) -> bool:
    """Whether a line of TROUBLE says outright that something failed. A script's own clearing up does not count."""
    return bool(_SAYS_IT_FAILED.match(message))


def gives_an_errno(message: str) -> bool:
    return bool(_AS_PERROR.match(message))


def warns_of_trouble(text: str) -> bool:
    logged, message = header_off(text[:1000])
    return logged.startswith("WARN") and error_in(message) is not None


def kind_of(text: str) -> Kind:
    logged, message = header_off(text[:400])
    if is_rule(message):
        return Kind.NEUTRAL
    if is_progress(text):
        return Kind.PROGRESS
    if (error := error_in(text)) and error.level > Level.TROUBLE:
        return Kind.ERROR
    if error or is_frame(message) or is_source_code(message) or logged.startswith(("WARN", "ERR", "CRIT", "FATAL")):
        return Kind.NEUTRAL
    if _COUNTED.search(message):
        return Kind.PROGRESS
    if _CLEARING_UP.search(message) or _CALM.search(message) or (message[:2].expandtabs()[:2].isspace() and not logged):
        return Kind.NEUTRAL
    return Kind.LOGGED if logged else Kind.ORDINARY
