"""Stand-ins for models and providers. They pass everything straight through, unless a supervised run is under way."""

from collections.abc import AsyncIterator
from typing import Any

from agents import Model, ModelProvider, ModelResponse
from agents.items import TResponseStreamEvent

from ...kit import StandIn
from ._invocation import under_way
from ._model_call import SdkModelCall


class SupervisedModel(
    StandIn, Model, forwards="get_default_model_settings get_retry_advice close _get_request_settings"
):
    inner: Model

    async def get_response(self, *arguments: Any, **named: Any) -> ModelResponse:
        if invocation := under_way():
            return await SdkModelCall(invocation, self.inner, arguments, named, streams=False).respond()
        return await self.inner.get_response(*arguments, **named)

    def stream_response(self, *arguments: Any, **named: Any) -> AsyncIterator[TResponseStreamEvent]:
        if invocation := under_way():
            return SdkModelCall(invocation, self.inner, arguments, named, streams=True).pieces()
        return self.inner.stream_response(*arguments, **named)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        if invocation := under_way():
            await invocation.close()
            for model in invocation.alternates.values():
                await model._cleanup_on_run_end(owner)
        await self.inner._cleanup_on_run_end(owner)


class SupervisedProvider(StandIn, ModelProvider, forwards="aclose"):
    def get_model(self, model_name: str | None) -> Model:
        return SupervisedModel(self.inner.get_model(model_name))


def wrapped(model: Model | str | None) -> Model | str | None:
    """A name is left to the run's provider."""
    return SupervisedModel(model) if isinstance(model, Model) and not isinstance(model, SupervisedModel) else model
