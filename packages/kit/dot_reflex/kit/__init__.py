"""What an adapter is made of. Each part is imported on first use, since a hook starts a process for each event."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._deciding._messages import PREFIX
    from .._model._text import one_line, plain
    from ._adapter import Adapter, find_run
    from ._conversation import CALLER, LAPSED, UNJUDGED, Conversation
    from ._flows import blocking, either, off_loop, resolved, setting
    from ._framework import StandIn, check_type, find, mixed, needs_extra, probe, unmixed, warn
    from ._model_call import ModelCall
    from ._naming import conversation
    from ._remembering import Links, Recent, checked
    from ._translating import approval_in, as_exit_code, call_event, field, read_back, result_event, text_of

__all__ = [
    "CALLER",
    "LAPSED",
    "PREFIX",
    "UNJUDGED",
    "Adapter",
    "Conversation",
    "Links",
    "ModelCall",
    "Recent",
    "StandIn",
    "approval_in",
    "as_exit_code",
    "blocking",
    "call_event",
    "check_type",
    "checked",
    "conversation",
    "either",
    "field",
    "find",
    "find_run",
    "mixed",
    "needs_extra",
    "off_loop",
    "one_line",
    "plain",
    "probe",
    "read_back",
    "resolved",
    "result_event",
    "setting",
    "text_of",
    "unmixed",
    "warn",
]

_HOMES = {
    ".._deciding._messages": "PREFIX",
    ".._model._text": "one_line plain",
    "._adapter": "Adapter find_run",
    "._conversation": "CALLER LAPSED UNJUDGED Conversation",
    "._flows": "blocking either off_loop resolved setting",
    "._framework": "StandIn check_type find mixed needs_extra probe unmixed warn",
    "._model_call": "ModelCall",
    "._naming": "conversation",
    "._remembering": "Links Recent checked",
    "._translating": "approval_in as_exit_code call_event field read_back result_event text_of",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(module, __name__), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
