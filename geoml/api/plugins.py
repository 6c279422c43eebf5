"""Taking the plugins that a user passes."""

from collections.abc import Sequence

from geoml.errors import UserError
from geoml.plugins.registry import PluginSource, read_plugin, register

Plugins = PluginSource | Sequence[PluginSource] | None


def use_plugins(plugins: Plugins) -> None:
    """They stay known until the process ends."""
    if plugins is None:
        return
    from geoml.models import KINDS
    from geoml.optimizers import ALGORITHMS

    taken = dict.fromkeys([*KINDS, *ALGORITHMS], "geoml")
    for source in plugins if isinstance(plugins, list | tuple) else [plugins]:
        added = read_plugin(source)  # type: ignore[arg-type]
        for name in sorted(added.keys() & taken.keys()):
            raise UserError(f"A plugin cannot add {name}: {taken[name]} has that name. Give it another.")
        register(added)
        taken |= dict.fromkeys(added, "another plugin")
