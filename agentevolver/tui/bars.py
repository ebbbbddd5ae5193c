"""The top and bottom rows: the tabs, and the keys that apply."""

from rich.text import Text
from textual import events
from textual.widgets import Static

from agentevolver.terminal import one_line


class Label(Static):
    """Is drawn again only when its text changes."""

    ALLOW_SELECT = False

    def show(self, *parts: Text | str) -> None:
        if (text := one_line(*parts)) != self.content:
            self.update(text)


class Tab(Label):
    async def on_click(self) -> None:
        await self.run_action(f"app.show({self.name!r})")


class Keys(Label):
    """One line of text. Textual's `Footer` builds a widget for each key whenever the focus moves."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._list())
        self._list()

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

    def _list(self) -> None:
        shown = [each for each in self.screen.active_bindings.values() if each.binding.show]
        self.show(
            *(
                Text.assemble(
                    (self.app.get_key_display(each.binding), "bold cyan"),
                    f" {each.binding.description} ",
                    meta={"key": each.binding.key},
                )
                for each in sorted(shown, key=lambda each: each.node is self.app)
            )
        )
