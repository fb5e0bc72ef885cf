"""What a language is. Each folder's `language.py` makes one `Language`, the last class here,
and nothing else in donegate names a language.

Every member has a default that means "nothing of the kind", so a language states only what it has. Most members are
data. Where the comment does not say "its own files", donegate joins the member with those of all other languages and
applies it to any path or text, since one repository and one command's output can mix them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from donegate.languages.graph import Graph
    from donegate.languages.project_folder import Found, ProjectFolder
    from donegate.languages.runners.coverage import Lines, MeasuredRun
    from donegate.languages.runners.injection import Injection, ProbedRun
    from donegate.languages.runners.records import Record
    from donegate.languages.runners.results import TestResult

Regex = str  # A regular expression with no global flags and no back references. An empty one matches nothing.
Files = Regex  # One that matches a file's name, or the last parts of its path.
Purpose = Literal["test", "lint"]
LoadUnit = Literal["file", "folder", "project"]


@dataclass(frozen=True)
class Sources:
    """Which files are written in the language, and which of them are not the project's own work."""

    endings: tuple[str, ...] = ()
    grammar: str = ""  # Where it has no `syntax`: ast-grep's name for it, by which its signatures are read.
    script_endings: tuple[str, ...] = ()  # Files that people write and builds do not, whichever folder they are in.
    not_documents: Regex = ""  # How the names of files start that look like documents and steer a build.
    package_folders: tuple[str, ...] = ()  # The names of folders that hold other projects' code.
    vendored: Regex = ""  # Found in the path of a committed copy of other projects' code.
    generated: Regex = ""  # Found in the path of a file that a tool writes.
    # Found in a path up to where its folders only spell a package's name, and so say nothing of what a file is.
    package_roots: Regex = ""
    not_measured: Regex = ""  # Found in the path of a file that no coverage report lists.


@dataclass(frozen=True)
class Tests:
    """What is a test, and how the tests of different files depend on each other."""

    files: Files = ""  # Test code, in whichever folder.
    loaded_unasked: Files = ""  # A runner may load these for tests that never name them.
    folder_files: tuple[str, ...] = ()  # The names of files that load before every test in their folder and below.
    # For its own files: what loads or compiles as one, so that an error in it keeps all its tests from running.
    load_unit: LoadUnit = "file"
    inherited: bool = False  # For its own files: a class also runs the tests of its parents, under its own name.
    inline_endings: tuple[str, ...] = ()  # Source files that may hold tests.
    inline_mark: str = ""  # A text that every such file has. Empty where tests usually live in the source.
    # For its own files, from path and text: equal for test files that may not define one name twice. Else None.
    namespace: Callable[[str, str], str | None] | None = None
    repeatable_names: tuple[str, ...] = ()  # Top-level names that two files, or two authors, may both define.
    defines: Regex = ""  # For its own files, at the start of a line: a top-level name, in a group. Else keywords tell.
    # For its own files, from path, new path and text: the text of a copy that has to load beside the original.
    copied: Callable[[str, str, str], str] | None = None
    # For its own files, from the path and all paths: a name that no other test file may have. Else None.
    unique_name: Callable[[str, Collection[str]], str | None] | None = None


class Formatter(NamedTuple):
    programs: Regex  # Found in the format command.
    endings: Regex  # The files that it can be given.


class Fixer(NamedTuple):
    linter: str  # Found in the lint command.
    command: str  # Mends what it safely can in the files that are appended to it.
    endings: tuple[str, ...]


class Database(NamedTuple):
    """A framework that keeps a database, for which `init` proposes `[services]`."""

    marker: str  # A file of such a project.
    migrate: str = ""  # Gives an empty database its schema. Empty where the test runner does that itself.


@dataclass(frozen=True)
class Tools:
    """How a project's commands are found, and how shell lines and people name the language's programs."""

    detect: Callable[[ProjectFolder], Found | None] | None = None  # None from it: the folder is no such project.
    markers: tuple[str, ...] = ()  # Files that mark a project below the root.
    tests_reach_nested: bool = True  # The root's test command also runs the projects below it.
    # The projects that a workspace tool in this folder relates. With it, `detect` heeds `ProjectFolder.without`.
    graph: Callable[[ProjectFolder], Graph | None] | None = None
    replaces_make: bool = False  # A Makefile beside it is a second build, whose tests count only if they are these.
    formatters: tuple[Formatter, ...] = ()
    fixers: tuple[Fixer, ...] = ()
    databases: tuple[Database, ...] = ()
    install_hints: Mapping[str, str] = field(default_factory=dict)  # For each program that no set-up brings.
    declared_in: tuple[str, ...] = ()  # Files at the root that name the programs which a set-up brings.

    # Found in a script or a make recipe that...
    starts_tests: Regex = ""
    starts_linter: Regex = ""
    rewrites: Regex = ""  # changes source files,
    watches: Regex = ""  # never ends,
    own_environment: Regex = ""  # or installs or picks an environment, and so would not judge the workspace's.
    lint_rewrites: Callable[[ProjectFolder, str], bool] | None = None  # The project's settings make this script fix.

    # At the start of a single call that...
    wrappers: Regex = ""  # runs the rest of its words as a command,
    test_call: Regex = ""  # ends with a test runner's exit code,
    reading_call: Regex = ""  # or looks at the code and runs none of it.

    interpreters: Regex = ""  # Programs that run the file which follows.
    recipes: Regex = ""  # Programs that run a recipe which the project defines.
    launchers: Regex = ""  # Words that stand before "test" or "lint" in a criterion such as "cargo test passes".
    checkers: Regex = ""  # Programs that the gate runs anyway, as such a criterion names them.
    test_name: Regex = ""  # Found in a command that names a single test function.
    files_meant: Callable[[str], list[str]] | None = None  # The paths that a word in a command may stand for.
    runs_path: Callable[[str, str], bool] | None = None  # A command runs this path, though it spells it otherwise.


@dataclass(frozen=True)
class Manifest:
    """A kind of file that declares or locks dependencies."""

    files: Files
    # From the text: a form that is equal for two versions which install the same. None: every line counts.
    installs: Callable[[str], str | None] | None = None
    # From path, old and new text: the old text plus only the test dependencies that the new adds, or else None.
    add_test_dependencies: Callable[[str, str | None, str], str | None] | None = None


@dataclass(frozen=True)
class SharedFile:
    """A kind of file that holds test or lint settings beside other things, such as dependencies."""

    name: Regex
    # From two texts: the first with the settings of the second. None where the first stands as it is.
    swap: Callable[[str, str, Purpose], str | None]
    purposes: tuple[Purpose, ...] = ("test", "lint")
    stands_alone: bool = False  # A file with nothing but the settings is valid, and steers the tests around it.
    optional: bool = False  # It declares no package, so to lack the file is to have no settings.
    # For one that lies among the tests, from its path and two texts: the second, listing the first's source files.
    carry_sources: Callable[[str, str, str], str] | None = None


@dataclass(frozen=True)
class Settings:
    """Where test and lint settings are. The gate judges new code by the base's."""

    test_files: Files = ""  # These hold nothing but test settings,
    lint_files: Files = ""  # nothing but lint settings,
    task_files: Files = ""  # or the recipes of a task runner, which count as both.
    source_lists: Regex = ""  # Found in the path of a task file that also lists the sources to build.
    shared: tuple[SharedFile, ...] = ()


@dataclass(frozen=True)
class Errors:
    """How the language and its tools say that something is not there. The first two ignore case."""

    no_name: Regex = ""  # A function, type, module or option.
    no_key: Regex = ""  # A key or a subcommand.
    no_path: Regex = ""
    no_target: Regex = ""  # A script or a target of a task runner.
    no_tool: Regex = ""  # At the start of a line: the program ran, and lacks the module or subcommand.
    no_module: Regex = ""  # A whole line, with a group that holds the name of the module which was to be run.
    wrong_call: Regex = ""  # With a group that holds the function which got too many or too few arguments.
    bad_package: Regex = ""  # Found in a failed set-up's output, with a group that holds the package at fault.
    progress: Regex = ""  # At the start of a line that only tells what the tool is doing.


class PlantedValues(NamedTuple):
    tag: str  # Goes into the test's name.
    actual: int
    expected: int


class Planted(NamedTuple):
    text: str  # The whole file.
    name: str  # As the runner will report the test.


Planter = Callable[[str, "TestResult", PlantedValues], Planted | None]


class Coverage(NamedTuple):
    """How to learn which lines a run of a few tests reaches. That run decides nothing else."""

    start: Callable[[MeasuredRun], Mapping[str, str]]  # The variables that turn it on, beside those of the probes.
    # After the run. None where nothing was measured. A watched file that it does not list was never loaded.
    read: Callable[[MeasuredRun], Iterable[Lines] | None]


class Naming(NamedTuple):
    """How a call of a runner names tests, so that calls which differ only in that can run as one."""

    call: Regex  # Found in such a call.
    targets: Regex = "(?!)"  # Matches a word that names a file or a test. A call may have many.
    # From a target, a file and the title of a test in it: whether it names that test. With no title: any in the file.
    holds: Callable[[str, str, str | None], bool] = lambda _target, _file, _title: False
    switches: Regex = ""  # Options that take no value, so that a target may follow them.
    options: tuple[str, ...] = ()  # These take a pattern on the tests' names.
    patterns: Regex = ""  # Matches the patterns that keep their meaning when `either` joins them.
    either: str | None = "|"  # None: the option is given once for each pattern.
    matches: Callable[[str, TestResult], bool] = lambda _pattern, _test: False


@dataclass(frozen=True)
class Runner:
    """How donegate learns what became of each test, and checks that the runner tells the truth.

    A test command runs as it is. A probe gets into the runner through the environment, or through a shim on PATH, and
    writes records. A runner that writes JUnit XML or prints TAP needs no probe.
    """

    probes: Mapping[str, Path] = field(default_factory=dict)  # Each folder is copied to that place for every run.
    inject: Callable[[ProbedRun], Injection] | None = None  # What makes the runner load them.
    coverage: Coverage | None = None
    namings: tuple[Naming, ...] = ()
    selecting: tuple[str, ...] = ()  # The runners, by the name in their records, that leave out what is not selected.
    listing: tuple[str, ...] = ()  # Those that, asked for a `Listing`, name every test that a whole run would.
    # Programs that a test script may start first. In a run of selected tests they do nothing, since its tree may be
    # one that donegate has edited.
    linters: tuple[str, ...] = ()
    keep_probes: Callable[[str], str] | None = None  # Rewrites a command that would itself undo the injection.
    # From the output of a run that named no tests: the variables that make the runner write a report, or else None.
    ask_for_report: Callable[[ProbedRun, str], dict[str, str] | None] | None = None
    locate_tests: Callable[[list[Record], Path], None] | None = None  # Gives tests that TAP names their files.

    junit_folders: tuple[str, ...] = ()  # Where the file of a dotted class name in a JUnit report may be,
    junit_endings: tuple[str, ...] = ()  # and how it may end.
    # For its own files, from a report's file, class name and line: the classes around the test, and its true line.
    junit_place: Callable[[str, str, int | None], tuple[str, int | None]] | None = None
    not_reports: Regex = ""  # Found in the start of a file in JUnit's form that only lists tests, and has run none.
    no_reports_in: tuple[str, ...] = ()  # The names of folders that are not searched for reports.

    # By ending. From a file's text and a test in it: the file with one more test, which fails. None if it cannot.
    planters: Mapping[str, Planter] = field(default_factory=dict)
    reached_by: Regex = ""  # What source has to name to get at the runner or its assertions. It ignores case.
    handles: tuple[str, ...] = ()  # The names by which code that runs under the runner calls it.


@dataclass(frozen=True)
class Packages:
    """What is installed for a project, which a workspace borrows from the user's checkout or sets up anew."""

    folders: Mapping[str, str] = field(default_factory=dict)  # For a manifest's name, the packages' folder beside it.
    without_manifest: tuple[str, ...] = ()  # Such folders that serve at the root even where it has no manifest.
    never_included: tuple[str, ...] = ()  # Such folders that no listing of untracked files looks into.
    records: tuple[str, ...] = ()  # Files in such a folder that each install rewrites.
    caches: tuple[str, ...] = ()  # What tools keep among the packages. It can hold an earlier tree's results.
    cache_endings: tuple[str, ...] = ()  # Of files there in which a tool keeps results by the content of its input.
    cached_in: tuple[str, ...] = ()  # The folders in which they do that on every run.
    programs: tuple[str, ...] = ()  # Folders that a workspace has on PATH, from its root.
    local_programs: tuple[str, ...] = ()  # Those that a command is taken to find in whichever folder it runs.
    locked_by_any_run: Mapping[str, str] = field(default_factory=dict)  # A lock file that tests make; its manifest.
    built_endings: tuple[str, ...] = ()  # What a set-up makes under these is good for one commit only.
    compiled: Regex = ""  # Matches the path of an ignored library that an install compiles into the checkout,
    compiled_from: tuple[str, ...] = ()  # from files with these endings.
    # The module that has its `INSTALLATION`, a subclass of `installation.Installation`, for what data cannot say.
    installation: str = ""


@dataclass(frozen=True)
class Variables:
    """How the user's environment variables have to change in a workspace."""

    dropped: tuple[str, ...] = ()
    added: Mapping[str, str] = field(default_factory=dict)
    offline: Mapping[str, str] = field(default_factory=dict)  # Added where a command has no network.
    code_paths: tuple[str, ...] = ()  # These list folders of code, which must be the workspace's,
    installed_in: tuple[str, ...] = ()  # unless they lie in a folder of one of these names.
    written: tuple[str, ...] = ()  # These name a folder of the workspace that lies outside its tree.


class Cache(NamedTuple):
    """A folder of downloads, which all workspaces share with the user."""

    program: str  # It is made only where this is installed,
    variable: str  # in the place that this names,
    default: str = ""  # or else here.
    part: str = ""  # The part of that place which is a cache.
    fetched_for: str = ""  # A file at the root for which the set-up fetches the program if need be.


@dataclass(frozen=True)
class Home:
    """What the tools keep in the user's home, for the sandbox. `workspace/sandbox/places.py` reads the spellings."""

    caches: tuple[Cache, ...] = ()
    secrets: tuple[str, ...] = ()  # Logins that no command reads.
    logins: tuple[str, ...] = ()  # What an install logs in with. Only a set-up reads these.
    settings: tuple[str, ...] = ()  # Every command needs these. Only a set-up reads the logins in them.
    toolchains: tuple[str, ...] = ()  # Needed although PATH does not lead there.
    growing: tuple[str, ...] = ()  # These must stay visible, and their tool adds to them as it runs.
    made_anew: tuple[str, ...] = ()  # These hold an environment for each project. A workspace starts without them.


@dataclass(frozen=True)
class Litter:
    """What the tools leave in a project, and is never work."""

    patterns: tuple[str, ...] = ()  # As in .gitignore.
    markers: Files = ""  # A file by which a tool's folder is known, whatever the folder is called.
    output_folders: tuple[str, ...] = ()  # These and the endings count only where the repository ignores them.
    output_endings: tuple[str, ...] = ()
    unwalked: tuple[str, ...] = ()  # The names of folders that are no part of a project outside git.


@dataclass(frozen=True)
class Language:
    name: str  # As `doctor` and a run's first line show it.
    sources: Sources = field(default_factory=Sources)
    tests: Tests = field(default_factory=Tests)
    tools: Tools = field(default_factory=Tools)
    errors: Errors = field(default_factory=Errors)
    manifests: tuple[Manifest, ...] = ()
    settings: Settings = field(default_factory=Settings)
    runner: Runner = field(default_factory=Runner)
    packages: Packages = field(default_factory=Packages)
    variables: Variables = field(default_factory=Variables)
    home: Home = field(default_factory=Home)
    litter: Litter = field(default_factory=Litter)
    syntax: str = ""  # The module that has its `SYNTAX`, a `syntax.model.Syntax`. It is imported when a file is parsed.
