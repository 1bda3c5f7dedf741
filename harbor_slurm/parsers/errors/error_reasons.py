"""Decides from an error's own words whose trouble it is. Each entry of a vocabulary is a regex for whole words."""

import re
from enum import Enum
from functools import cache


class Reason(Enum):
    """Where an error's words point."""

    OWN = "the program's input, settings, code or resources"
    GPU = "it may be a GPU or its driver"
    STORAGE = "it may be a drive or a file system"
    MACHINE = "it may be another part of the machine, or a crash"
    PEER = "another process, or the way to it"
    UNSTATED = "it gives no reason that can be placed"
    PASSED_ON = "it says only that something else failed"

    @property
    def may_be_the_machine(self) -> bool:
        return self in (Reason.GPU, Reason.STORAGE, Reason.MACHINE)


# fmt: off
# A language raises these for a mistake in the program, its input or its environment, whatever their message.
_OWN_TYPES = (
    "Key", "Type", "Attribute", "Name", "UnboundLocal", "Import", "ModuleNotFound", "PackageNotFound", "Index",
    "Lookup", "Syntax", "Indentation", "Tab", "Recursion", "ZeroDivision", "Overflow", "NotImplemented", "Permission",
    "File(?:NotFound|Exists)", "(?:Is|Not)ADirectory", r"Unicode\w*", "JSONDecode", "(?:Un)?pickling", "Usage",
    "Pars(?:e|er|ing)", r"\w*Config\w*", r"\w*Validation", r"\w*Argument", r"\w*Shape\w*", "Schema", "LinAlg",
    r"\w*Compil\w+", r"\w*Format", r"\w*Input", r"\w*Conversion",
    r"Interpolation\w*", r"Tracer\w+", r"Concretization\w*",
    "Bounds", "Method", "UndefVar", "Domain", "Inexact", "Reference", "Range",  # Julia's and JavaScript's
    "NullPointer", "ClassCast", "(?:NoClassDef|ClassNot)Found", "NumberFormat", r"\w*OutOfBounds", "OutOfMemory",
    "StackOverflow", "Arithmetic", r"NoSuch\w+", r"Unsupported\w+",  # Java's
)
_OWN_TYPES_IN_FULL = (
    "StopIteration", r"std::(?:out_of_range|invalid_argument|(?:length|logic|domain)_error|bad_\w+)",
)
_OWN_TYPES_UNLESS_THEY_SAY_SO = ("Value", "Assertion", "IllegalState", "User")

# These outweigh even the type.
_HARDWARE = (
    "hardware", "ECC", "S?Xid", r"uncorrect\w+", "machine check", "nvlink", "nvswitch", "pcie?", "firmware", "parity",
    "fallen off", r"overheat\w*", "I/?O error", "input/output", "stale", "read-only file", "silent data corruption",
    "transport endpoint", "no route to host", "bad message",   # errno's words
    "uid not found", "unknown (?:user ?id|uid)", "no passwd entry", "user account information",  # the directory's
    r"(?:gpu|cuda)s?\b.{0,40}\b(?:not available|not found|visible|temperature|is_available)",
    r"no (?:\w+ )?gpus? (?:found|detected|available)",
)
_MACHINE = (
    r"(?:cuda|hip|hsa|rocm|opencl|sycl|gpu|device|driver|nvml|kernel launch|cublas|cudnn|cufft|cusolver)[ :]*(?:\w+ )?"
    r"(?:error|fail\w*|fault|exception|status|hang|hung|lost|reset|unavailable|busy|init\w*|not (?:resp\w+|ready))",
    r"(?:cu|cuda|hip) (?:\w+ ){1,4}(?:fail\w*|returned)",
    r"(?:no|any|find|detect|open|access|initiali[sz]e|query) (?:\w+[ -]){0,3}(?:gpu|device|driver|adapter|hca)s?",
    r"(?:node|host|disk|drive|link|port|switch|fabric|bus|file ?system|mount|server|daemon|service) (?:\S+ )?"
    r"(?:is |went |has )?(?:fail\w*|fault|down|lost|offline|unreachable|unavailable|not resp\w*|error)",
    "(?:failure|fault|error) (?:of|on|in|from) (?:the )?(?:device|gpu|driver|host|disk|drive|link|port|adapter)",
    "(?:write error|short write)(?!.*(?:denied|no space|quota|no such|too large|broken pipe))",
    "bad (?:block|sector)", "checksum", "crc", "not mounted", "mount(?:ing)?", "lustre", "gpfs", "nfs", "munge",
    "infiniband", "rdma", "verbs", "ibv?", "temporarily unavailable", "resource busy",
    # A crash inside a program looks the same whether a bug or a bad part brought it about.
    "double free", "(?:heap|memory) corruption", "corrupted (?:size|double|top)", "invalid (?:pointer|next size)",
    r"invalid memory ref\w*", "sig(?:segv|bus|ill)", "segv", r"segmentation \w+", "illegal instruction",
    "internal (?:compiler |server )?error",
    "unknown (?:error|failure|exception|reason|cause)s?", "unspecified (?:launch|driver)",
)
_PEER = (
    "time[ds]? ?out", "deadline", "connect(?:ions?|ing|ed)?", r"disconnect\w*", "sockets?", "network", "unreachable",
    "broken pipe", "peers?", "heartbeat", "rendezvous", "transport", r"communicat(?:e|ion|ing)", "name resolution",
    "resolve host", "nccl", "rccl", "gloo", "tcp ?store", "g?rpc", "ucx", "ofi", "pmix?", "ssl",
    "dist (?:backend|network|store)", "service unavailable", "bad gateway", "too many requests", "queue.empty",
    r"(?:actor|worker|daemon|rank|process|node)s? (?:\w+ ){0,2}(?:died|dead|lost)", r"^EOF Error(?=\W*$)",
)
_OWN = (
    # Something is not there.
    "no such(?! device| process)", "not found", "missing", "undefined", "there (?:is|are|was|were) no", "ha(?:s|ve) no",
    r"no (?:\w+ ){1,4}(?:found|given|specified|provided|defined|named|called|matching)", "no attribute", "empty",
    r"not (?:\w+ )?(?:defined|set|declared|specified|installed|compiled|built|loaded|initiali[sz]ed|available for)",
    "unbound variable", "end.of.file", "premature", "truncated",
    # The program could not use what it was given.
    r"(?:can ?not|can't|could ?n[o']t|unable to|failed to|error(?: in| while)?) (?:\w+ )?(?:be )?"
    r"(?:open|find|found|locat|pars|import|load|access|stat\b|conver[tg]|coerce|cast|interpret|infer|(?:re)?alloc"
    r"|reshape|broadcast|multipl|assign|pickle|decod|create (?:\w+ )?(?:dir|file|folder)"
    r"|determine|handle|use|run with|have|compil)\w*",
    r"(?:does ?n[o']t|do ?n[o']t|did not) (?:\w+ )?(?:exist|match|fit|support|contain|have|equal|agree|converge|appear"
    r"|accept|allow|divide|work with)",
    r"not (?:\w+ )?(?:supported|implemented|allowed|permitted|recogni[sz]ed|valid|compatible|divisible|positive|equal"
    r"|converged?|match\w*|an? \w+|in (?:range|list|the))",
    "no longer supported", "invalid", "illegal", r"unknown(?! *(?:$|\)))", "unrecogni[sz]ed", "unsupported",
    "incorrect(?:ly)?",
    "unexpected(?! (?:error|exc|fail|internal|shut|term|state|problem|cond|situ))", "(?<!went )(?<!something is )wrong",
    r"bad (?!status|return|exit|term|happen|thing)\w+",
    "malformed", "ill-formed", "syntax", r"inconsisten\w+", r"incompatib\w+", r"mismatch\w*", r"conflict\w*",
    r"duplicate\w*", "ambiguous", "deprecated", "obsolete", "differs?", "different", "outside", r"in-?place op\w+",
    "same (?:device|size|length|number)", "already (?:exists?|been|defined|allocated|in use)",
    "file exists", "is a directory", "(?:permission|access) denied", "unauthori[sz]ed", "forbidden",
    # It says what it wants.
    "must", "should(?! n(?:ot|ever) (?:happen|be here|get|reach))", "needs?", "requires?", "required",
    "expect(?:s|ed|ing)", r"only (?:\w+ )?(?:supports?|supported|works?|allowed|one|be)",
    r"please (?:\w+ )?(?:add|remove|set|use|specify|provide|install|define|pass|choose|upgrade|recompile)",
    "(?:increase|reduce|decrease|raise|lower) (?:the|your)",
    "(?:attempt(?:ed|ing)?|tried|trying) to (?!re|connect|contact|kill|term)\\w+", "do(?: not|n't) (?:use|set|specify)",
    "make sure", "ensure", "did you (?:mean|forget)", "check (?:your|that|the input)", "try (?:to use|using|setting)",
    "can(?:not be| only)", "at (?:least|most)", "instead", "specified", "requested",
    "compil(?:ation|er) (?:error|failed)",
    # It names its input.
    r"in (?:\w+ )?input", "(?:error|while) reading", r"no \S+ could be",
    "input (?:file|error|conversion|data)", "namelist", "command.line", "usage",
    "arguments?", "options?", "parameters?", "keywords?", r"config\w*", "dimensions?", "shapes?", "dtype", "licen[sc]e",
    # A limit or a resource.
    "too (?:many|few|large|small|big|long|short|high|low|close|old|much|far)", r"exceed\w*", "not enough",
    "(?:larger|greater|smaller|less|more|fewer|longer|bigger) than", "ran out of", "insufficient", "exhausted",
    r"out of (?:\w+ )?(?:memory|range|bounds?|space)", "(?:upper|lower) bound", "heap space", "overflow(?:ed|s)?",
    r"allocation (?:of \d+ bytes )?fail\w*", "quota", "limit", r"max(?:imum)? (?:number|\w+ reached)",
    # Its own arithmetic or logic.
    "divi(?:sion|de) by zero", "nans?", "non-?(?:finite|numeric|physical)", "unphysical", "singular", r"diverg\w+",
    "unstable", r"instabilit\w+", "bl(?:ew|owing|ow).?up", "cfl", "courant", "convergence", "negative",
    "(?:nil|null) (?:pointer|map)", "none value",
)
# An error that says something of these is about its input. That one of them `failed` says nothing of it.
_ITS_SUBJECTS = (
    "variables?", "columns?", "index", "indices", "sizes?", "length", "mesh", "grid", "matrix", "tensors?", "dataset",
    "atoms?", "bonds?", "residues?", "molecules?", "topology file", "basis", "k-?points?", "time ?step", "boundary",
    "chromosomes?", "contigs?", "tokens?",
)
_PASSED_ON = (
    r"(?:exit|return|error)(?:ed)?(?: with)?(?: \w+)? ?(?:code|status|value)", "non-?zero", "sub-?process", "child",
    r"(?:see|check|look at) (?:\w+ ){0,3}(?:above|below|previous|earlier|logs?|output|details)", "previous errors?",
    r"(?:job|task|step|rule|command|process|worker|stage|run|trial|pipeline|workflow|script)s?\b.{0,40}\b"
    r"(?:failed|exited|terminated)",
    "(?:in|executing) (?:rule|job|process)", "execution halted", "error termination", "core dumped", "signal",
    r"^\W*(?:\w+ ){0,2}(?:abort\w*|stop\w*|exiting|terminated)(?=[\W\d]*$)", r"\d+ (?:aborted|terminated)",
    r"^\W*traceback", r"make(?=[\[\d\]]*: )",
)
# The words of these are mostly the command's own arguments.
_RAN_A_COMMAND = (r"command\b.*\b(?:returned|died|failed)", "called process", "system call for",
                  "failed to execute")
_OF_A_GPU = ("cuda", "hip", "gpus?", "nvidia", "nvml", "rocm", "ECC", "Xid", "nvlink", "cublas", "cudnn", "opencl")
_OF_STORAGE = (
    "I/?O error", "input/output", "stale", "file ?system", r"mount\w*", "lustre", "gpfs", "nfs", "disk", "drive",
    "write",
)
# fmt: on

_THE_DRIVERS = re.compile(
    r"lib(?:cuda|nvidia-ml)\.so|/dev/(?:nvidia|kfd|dri|infiniband)"
)  # files that the node supplies
_NAMES = re.compile(r"(?<!\w)['\"`\u2018][^'\"`\u2019 ]{0,200}['\"`\u2019]|(?<!\S)\S*/\S+/\S*|(?<!\S)\S+\.\w{1,4}:\d+")
_A_COMMAND_LINE = re.compile(r'(?<=[Cc]ommand )"[^"]*"?')
_JOINED = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])|_")
_NO_PEER = re.compile(r"(?i)(?<=cannot open) the connection|\b(?:fully|densely) connected|[_-]timeout|timeout[_=]")


def reason_of(message: str, type: str = "") -> Reason:
    """Returns where an error points. Names and paths in it do not count, so `KeyError: 'timeout'` is no timeout."""
    plain = _NO_PEER.sub(" ", _NAMES.sub(" ", _A_COMMAND_LINE.sub(" ", message)))
    words, name = _JOINED.sub(" ", plain), type.rpartition(".")[2]
    if _THE_DRIVERS.search(message):
        return Reason.GPU
    if _says(_HARDWARE, plain):
        return _part_in(words)
    if _is_among(_OWN_TYPES, name) or _words(_OWN_TYPES_IN_FULL).fullmatch(name):
        return Reason.OWN
    if _says(_MACHINE, words):
        return _part_in(words)
    if _says(_PEER, words):
        return Reason.PEER
    own = _says(_OWN, words) or (_says(_ITS_SUBJECTS, words) and not re.search("(?i)fail|crash|abort", words))
    if _is_among(_OWN_TYPES_UNLESS_THEY_SAY_SO, name) or (own and not _says(_RAN_A_COMMAND, words)):
        return Reason.OWN
    return Reason.PASSED_ON if _says(_PASSED_ON, words) else Reason.UNSTATED


def _part_in(words: str) -> Reason:
    return Reason.GPU if _says(_OF_A_GPU, words) else Reason.STORAGE if _says(_OF_STORAGE, words) else Reason.MACHINE


def _is_among(types: tuple[str, ...], name: str) -> bool:
    stem = re.sub("(?:Error|Exception)$", "", name)
    return stem != name and bool(_words(types).fullmatch(stem))


def _says(vocabulary: tuple[str, ...], text: str) -> bool:
    return bool(_words(vocabulary).search(text))


@cache
def _words(vocabulary: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(vocabulary)})(?!\w)", re.I)
