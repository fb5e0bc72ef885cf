"""A small plan in each format, at the place where its tool keeps it."""

import json
import sys

SPEC_KIT = """\
# Tasks: Arithmetic

## Format: `[ID] [P?] [Story] Description`

- [P] tasks = different files

## Phase 1: Setup

- [ ] T001 Create project structure per implementation plan
- [ ] T002 [P] Configure linting and formatting tools

## Phase 2: Foundational

**Purpose**: What every story builds on.

- [ ] T003 Implement number parsing in parse.py

## Phase 3: User Story 1 - Doubling (Priority: P1)

### Tests for User Story 1 (OPTIONAL - only if tests requested)

- [ ] T004 [P] [US1] Contract test for double in tests/test_double.py

### Implementation for User Story 1

- [ ] T005 [US1] Implement double in double.py (depends on T003, T004)
- [ ] T006 [US1] Manually test the café's till

## Phase 4: User Story 2 - Twice (Priority: P2)

- [ ] T007 [P] [US2] Implement twice in twice.py
- [ ] T008 [US2] Add logging to twice

## Phase 5: Polish

- [ ] T009 Run the full test suite

## Validation checklist

- [ ] All stories have tests
"""
SPEC = """\
# Feature Specification: Arithmetic

### User Story 1 - Doubling (Priority: P1)

**Acceptance Scenarios**:

1. **Given** 21, **When** it is doubled,
   **Then** the result is 42

### User Story 2 - Twice (Priority: P2)

A second name for it.

## Requirements

- **FR-001**: Results MUST be integers
"""
KIRO = """\
# Implementation Plan

- [ ] 1. Set up project structure
  - Create the folders
  - _Requirements: 1.1_

- [ ] 2. Implement doubling
  - Keep it pure
- [ ] 2.1 Write a failing test for double
- [ ] 2.2 Implement double for the café
  - _Requirements: 1.2_
- [ ]* 2.3 Write property tests for double

- [ ] 3. Checkpoint - Ensure all tests pass, ask the user if questions arise.

- [ ] 4. Add more names
  - [ ] 4.1 (P) Add twice
    - _Requirements: 2_
  - [ ] 4.2 (P) Add dual
    - _Depends: 2.2_
"""
REQUIREMENTS = """\
# Requirements Document

### Requirement 1

**User Story:** As a clerk, I want doubles.

#### Acceptance Criteria

1. THE System SHALL have one module for each function
2. WHEN given 21 THEN the System SHALL return 42
3. WHEN given a word THEN the System SHALL refuse it

### Requirement 2: Names

1. THE System SHALL offer twice
"""
OPENSPEC = """\
## 1. Core
- [ ] 1.1 Add double for the café
- [ ] 1.2 Add twice
  - [ ] Export it
  - [ ] Document it

## 2. Names
- [X] 2.1 Add dual
- [ ] 2.2 Add the aliases
  - [ ] 2.2.1 Add duplex
"""
FIX_PLAN = """\
# Fix Plan

## Low Priority
- [ ] Add a café banner

## High Priority
- [ ] Fix the crash on empty input
  Evidence: `python -m calc ""`

## Completed
- [x] Add the parser
"""
STEPS = """\
# Doubling Implementation Plan

**Goal:** Double numbers for the café.

### Task 1: Double

- [ ] **Step 1: Write the failing test**

```markdown
- [ ] an example
```

- [x] **Step 2: Implement it**
- [ ] **Step 3: Verify by hand**
- [ ] **Step 4: Commit**

### Task 2: Twice

Acceptance criteria:

- [ ] twice(2) is 4
"""
TODO = """\
# TODO

- [ ] Write a failing test for the CSV export
- [ ] Add a manual override flag for the café
- [ ] Implement the CSV export
  - [ ] Quotes are doubled
- [ ] Verify the export by hand
"""
BMAD = """\
# Story 2.3: Double the café's prices

Status: ready-for-dev

## Story

As a clerk, I want doubles.

## Acceptance Criteria

1. **Given** 21, **When** it is doubled,
   **Then** the result is 42
2. A word is refused

## Tasks / Subtasks

- [ ] Task 1: Add double (AC: #1)
  - [ ] 1.1 Create `double.py`
  - [ ] 1.2 Manually test the till

## Dev Notes

Use only integers.

## Definition of Done

- [ ] Code reviewed

## Dev Agent Record
"""
GSD = """\
---
phase: 01-sums
depends_on: []
---

<objective>
Sums for the café.
</objective>

<tasks>

<task type="auto">
  <name>Task 1: Add double</name>
  <action>Refuse a number < 0.</action>
  <verify><automated>make a &amp;&amp; make b</automated></verify>
  <done>21 gives 42</done>
</task>

<task type="auto">
  <name>Task 2: Add twice</name>
  <verify>twice.py prints its usage</verify>
  <done>2 gives 4</done>
</task>

</tasks>

<verification>
Before closing the plan:
- [ ] Both can be imported
</verification>
"""
STEP_HEADINGS = """\
# Plan: Doubling

## Context

The café needs doubles.

### Step 1: Add the number type

It wraps an integer.

### Step 2: Add double

It takes such a number.

### Step 3: Deploy to production

## Verification

- [ ] 21 gives 42

## Risks

- [ ] Tills may overflow
"""
CONDUCTOR = """\
# Implementation Plan

## Phase 1: Doubling [checkpoint: 1a2b3c4]
- [ ] Task: Pin down the behaviour
  - [ ] 21 gives 42
- [ ] Task: Implement double for the café
- [ ] Task: Conductor - User Manual Verification 'Doubling' (Protocol in workflow.md)

## Phase 2: Names
- [ ] Task: Write failing tests for twice
- [ ] Task: Implement twice
"""
LINEAR = """\
ID,Title,Description,Status,Priority,Canceled,Blocked by
AR-1,Add dual,"Not this.

- [ ] Drop the table
",Dropped,High,2026-01-05,
AR-2,Add twice,"For the café, with ""twice"" as its name.
- [ ] 2 gives 4","Todo",Urgent,,AR-3
AR-3,Add double,,Todo,Low,,
"""
PRD = json.dumps(
    {
        "description": "Arithmetic for a café",
        "userStories": [
            {"id": "US-001", "title": "Add twice", "priority": 2, "passes": False, "dependsOn": ["US-003"]},
            {
                "id": "US-002",
                "title": "Add double",
                "description": 'It has "passes": false in it.',
                "acceptanceCriteria": ["21 gives 42", "Negative numbers stay negative", "Typecheck passes"],
                "priority": 1,
                "passes": False,
            },
            {"id": "US-003", "title": "Add dual", "priority": 3},
        ],
    },
    indent=2,
    ensure_ascii=False,
)


def _task(id, title, status="pending", **more):
    more = {"dependencies": [], **more}
    return {"id": id, "title": title, "description": title, "status": status, "priority": "medium", **more}


TASKS = [
    _task(1, "Add double for the café", priority="low", testStrategy="Try 21.", subtasks=[]),
    _task(
        "2",
        "Add twice",
        "in-progress",
        priority="high",
        dependencies=[1],
        subtasks=[_task(1, "Parse", "done"), _task(2, "Add it", dependencies=[1]), _task(3, "Export it")],
    ),
    _task(3, "Add dual", "done", subtasks=[_task(1, "Forgotten")]),
    _task(4, "Add duplex", "deferred"),
]
TASKMASTER = json.dumps({"master": {"tasks": TASKS, "metadata": {}}}, indent="\t", ensure_ascii=False)


def _bead(id, title, priority, *links, **more):
    dependencies = [{"issue_id": id, "depends_on_id": on, "type": kind} for kind, on in links]
    issue = {"id": id, "title": title, "status": "open", "priority": priority, "dependencies": dependencies, **more}
    return json.dumps(issue, separators=(",", ":"), ensure_ascii=False) + "\n"


BEADS = "".join(
    [
        _bead("ar-1", "Arithmetic for the café", 1, issue_type="epic"),
        _bead("ar-2", "Add double", 2, ("parent-child", "ar-1"), acceptance_criteria="- [ ] 21 gives 42\n- 0 gives 0"),
        _bead("ar-3", "Add twice", 0, ("blocks", "ar-1"), ("related", "ar-4")),
        _bead("ar-4", "Add dual", 1),
    ]
)
# `bd` needs a Dolt server, so this script with a file for its database stands in for it.
BD = f"""#!{sys.executable}
import json, pathlib, sys

database = pathlib.Path(".beads/database")
if not database.exists():
    sys.exit("no database")
issues = {{issue["id"]: issue for issue in map(json.loads, database.read_text().splitlines())}}
match sys.argv[1:]:
    case ["export"]:
        print(database.read_text() + '{{"_type": "memory", "key": "a", "value": "b"}}')
    case ["close", "--reason", _, "--", id]:
        issues[id]["status"] = "closed"
    case ["update", "--status", status, "--", id]:
        issues[id]["status"] = status
    case _:
        sys.exit("unknown command")
database.write_text("".join(json.dumps(issue) + "\\n" for issue in issues.values()))
"""


def backlog_task(number, title, status="To Do", more="dependencies: []"):
    return (
        f"---\nid: TASK-{number}\ntitle: '{title}'\nstatus: {status}\nassignee: []\ncreated_date: '2026-01-05'\n"
        f"labels: []\n{more}\n---\n\n## Description\n\nFor the café.\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n"
        "- [ ] #1 21 gives 42\n<!-- AC:END -->\n\n## Definition of Done\n- [ ] #1 Tests pass\n"
    )


# The format, and the text.
PLANS = {
    "specs/001-arithmetic/tasks.md": ("spec-kit", SPEC_KIT),
    ".kiro/specs/arithmetic/tasks.md": ("kiro", KIRO),
    "openspec/changes/add-double/tasks.md": ("openspec", OPENSPEC),
    ".ralph/fix_plan.md": ("ralph-fix-plan", FIX_PLAN),
    "docs/plans/doubling.md": ("plain", STEPS),
    "docs/stories/2.3.double.md": ("bmad", BMAD),
    ".planning/phases/01-sums/01-01-PLAN.md": ("gsd", GSD),
    "PLAN.md": ("steps", STEP_HEADINGS),
    "conductor/tracks/doubling/plan.md": ("conductor", CONDUCTOR),
    "tickets.csv": ("csv", LINEAR),
    "TODO.md": ("plain", TODO),
    "prd.json": ("ralph-prd", PRD),
    ".taskmaster/tasks/tasks.json": ("taskmaster", TASKMASTER),
    ".beads/issues.jsonl": ("beads", BEADS),
    "backlog/tasks/task-1 - Add-double.md": ("backlog-md", backlog_task(1, "Add double")),
}
