"""What a supervised agent and a supervised team have in common. These classes go in front of the original's own."""

from collections.abc import Mapping
from typing import Any

from autogen_agentchat.base import TaskResult
from autogen_core import ComponentModel

from ...kit import setting, warn
from ._invocation import Role
from ._state import UNWATCHED


class Supervised:
    name: str
    dot_reflex_role: Role

    @property
    def _native(self) -> Any:
        """The original class's methods, on this object."""
        return super()

    async def run(self, **options: Any) -> TaskResult:
        with setting(UNWATCHED, self):
            result: TaskResult = await self._native.run(**options)
        return result

    async def save_state(self) -> Mapping[str, Any]:
        role = self.dot_reflex_role
        saved: Mapping[str, Any] = await self._native.save_state()
        return role.state.stamp(saved) if role.leads else saved

    async def load_state(self, state: Mapping[str, Any]) -> None:
        role = self.dot_reflex_role
        await self._native.load_state(role.state.load(state) if role.leads else state)

    def dump_component(self) -> ComponentModel:
        if self.dot_reflex_role.leads:
            warn("supervision is not dumped, so supervise() what you load")
        component: ComponentModel = self._native.dump_component()
        return component
