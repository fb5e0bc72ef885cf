"""Running commands with bounded memory, and leaving nothing of them behind."""

from donegate.system.process.abandoning import abandon, abandoned_when, pause
from donegate.system.process.marks import hand_back, lasting_mark, spared_mark, take_over
from donegate.system.process.output import KEPT_BYTES, LINE_BYTES, LOG_BYTES, Output
from donegate.system.process.running import Finished, arguments, capture, nameless_file, run, user_environment
from donegate.system.process.secrets import known_secrets, mask_also
from donegate.system.process.shell import PROBES_FOLDER, Access, Folder, Options, Shell

__all__ = [
    "KEPT_BYTES",
    "LINE_BYTES",
    "LOG_BYTES",
    "PROBES_FOLDER",
    "Access",
    "Finished",
    "Folder",
    "Options",
    "Output",
    "Shell",
    "abandon",
    "abandoned_when",
    "arguments",
    "capture",
    "hand_back",
    "known_secrets",
    "lasting_mark",
    "mask_also",
    "nameless_file",
    "pause",
    "run",
    "spared_mark",
    "take_over",
    "user_environment",
]
