"""The closed sets of names that every part shares."""

from typing import Literal, get_args

Action = Literal[
    "continue",
    "verify",
    "retry_differently",
    "replan",
    "rollback",
    "branch",
    "switch_model",
    "ask_human",
    "stop_successfully",
    "stop_failure",
]
Directive = Literal["proceed", "steer", "block", "switch", "pause", "halt"]
Effect = Literal["read", "edit", "check", "wait", "external_write", "destructive", "privileged", "costly", "unknown"]
Status = Literal["ok", "error", "timeout", "running", "blocked"]
OutcomeStatus = Literal["succeeded", "unverified", "failed", "paused"]
Basis = Literal["checks", "actions", "sources", "none"]
# `no_new_failure`: it fails, but only in ways that it already did before the run started.
CheckStatus = Literal["passed", "no_new_failure", "failed", "empty", "timeout"]
DecisionPoint = Literal["signal", "failure", "change", "check", "claim", "risky_call", "restored"]

ACTIONS: tuple[Action, ...] = get_args(Action)
DIRECTIVES: tuple[Directive, ...] = get_args(Directive)
EFFECTS: tuple[Effect, ...] = get_args(Effect)
STATUSES: tuple[Status, ...] = get_args(Status)
CHECK_STATUSES: tuple[CheckStatus, ...] = get_args(CheckStatus)
DECISION_POINTS: tuple[DecisionPoint, ...] = get_args(DecisionPoint)

LETS_PASS: tuple[Action, ...] = ("continue", "stop_successfully")  # every other action is an intervention
DANGEROUS: tuple[Effect, ...] = ("destructive", "privileged", "costly")
