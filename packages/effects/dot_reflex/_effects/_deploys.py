"""Changes to production, and changes to infrastructure with the tool's own question switched off."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from .._model._paths import names
from .._model._steps import Step, Verb
from ._command_rules import CommandTable
from ._hazards import Hazard
from ._notes import Notes
from ._simple_command import Invocation

_PRODUCTION = names("prod production prd live")
_ELSEWHERE = names("staging stage stg dev development test preview sandbox qa local demo")
_UNASKED = CommandTable({
    "changes infrastructure with nobody to review the plan": """
        terraform tofu terragrunt: apply -auto-approve|--auto-approve|-auto-approve=true|--*non-interactive
        pulumi: up|update --yes|-y|--skip-preview|-f|-yf|-fy
        cdk aws-cdk: deploy --require-approval=never
        cdk aws-cdk: deploy --require-approval never
        cdktf atlas: deploy|apply --auto-approve
        sam: deploy --no-confirm-changeset
        azd: up|provision --no-prompt
    """,
})  # fmt: skip
_SELECTS = CommandTable({
    "context": """
        kubectl oc: config use-context
        kubectx:
        terraform tofu pulumi: workspace|stack select
        firebase: use
    """
})  # fmt: skip
_SHARES_CONTEXT = {"kubectx": "kubectl", "helm": "kubectl", "helmfile": "kubectl", "oc": "kubectl"}
_DEPLOYS = names("deploy redeploy release ship promote rollout")
_SENDS = names("publish push update submit")
_PLACE_FLAGS = names("--env --environment --stage --target --branch --channel --profile -e")
# These go live unless they are told otherwise.
_LIVE_BY_DEFAULT = names("fly flyctl firebase wrangler kamal railway")
_LIVE_REMOTES = names("heroku dokku") | _PRODUCTION
_ENVIRONMENT_ENDINGS = ("ENV", "ENVIRONMENT", "STAGE", "PROFILE", "WORKSPACE", "CONTEXT", "KUBECONFIG", "DATABASE_URL")


def deploy_hazard(verb: Verb, name: str, args: Sequence[str], call: Invocation) -> Hazard | None:
    if verb not in ("deploy", "migrate"):
        return None
    variables = call.shell.variables
    # NODE_ENV=production asks for an optimised build, wherever it goes.
    settings = [value for key, value in variables.items() if key.endswith(_ENVIRONMENT_ENDINGS) and key != "NODE_ENV"]
    said = [name, *(arg for arg in args if " " not in arg), *settings]
    if not any(arg.startswith(("--context", "--kube-context")) for arg in args):
        said += [str(call.shell.scene.notes.get(f"context:{_SHARES_CONTEXT.get(name, name)}", ""))]
    if hazard := production_hazard(verb, said, by_default=verb == "deploy" and name in _LIVE_BY_DEFAULT):
        return hazard
    preset = any(key.startswith("TF_CLI_ARGS") and "auto-approve" in value for key, value in variables.items())
    answered = name in ("terraform", "tofu", "terragrunt") and (preset or is_told_yes(call.shell.steps))
    fit = _UNASKED.find(name, [*args, "-auto-approve"] if answered else args)
    return Hazard(fit.meaning, verb, unless_asked=True) if fit else None


def context_notes(name: str, args: Sequence[str]) -> Notes:
    """The cluster, workspace or stack that later commands of this tool will act on."""
    fit = _SELECTS.find(name, args)
    return {f"context:{_SHARES_CONTEXT.get(name, name)}": fit.rest[-1][:200]} if fit and fit.rest else {}


def goes_live(name: str, args: Sequence[str]) -> bool:
    """Whether an unfamiliar program or script is told to send something to production."""
    leading = [name.partition(".")[0], *(arg for arg in args[:3] if arg.isalpha())]
    # A word such as "live" may be any value. It names a place as a flag, after a flag for places, or to a plain deploy.
    places = [arg for flag, arg in pairwise(["", *args]) if arg.startswith("-") or flag in _PLACE_FLAGS]
    sends = not _SENDS.isdisjoint(leading) and production_hazard("deploy", places)
    return bool(sends or (not _DEPLOYS.isdisjoint(leading) and production_hazard("deploy", args)))


def production_hazard(verb: Verb, said: Iterable[str], *, by_default: bool = False) -> Hazard | None:
    words = set(re.findall(r"[a-z]+", " ".join(said).lower()))
    clause = "deploys to production" if verb == "deploy" else "migrates the production database"
    if not _PRODUCTION.isdisjoint(words) and not {"non", "pre", "local", "localhost"} & words:
        return Hazard(clause, verb, ("production",), unless_asked=True)
    return Hazard(clause, verb, unless_asked=True) if by_default and _ELSEWHERE.isdisjoint(words) else None


def push_hazard(remote: str) -> Hazard | None:
    """A push to some remotes is a deploy."""
    return production_hazard("deploy", [remote], by_default=True) if remote in _LIVE_REMOTES else None


def is_told_yes(earlier: Sequence[Step]) -> bool:
    """Whether the command before this one pipes a yes into it."""
    words = [word.lower().removesuffix("\\n") for word in earlier[-1].words] if earlier else []
    return words[:1] == ["yes"] or (words[:1] in (["echo"], ["printf"]) and words[-1] in ("y", "yes"))
