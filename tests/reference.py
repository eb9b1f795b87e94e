"""Write the manual's reference pages from the commands' own help, and from the methods' signatures."""

import inspect

from typer.main import get_command

from luna_db import Corpus
from luna_db.cli.app import COMMANDS, make_app

SHARED = ["Output", "Reading the input", "Resources"]


def _table(parameters):
    yield from ("| Argument or option | Meaning |", "|---|---|")
    for parameter in parameters:
        name = parameter.metavar
        if parameter.param_type_name == "option":
            value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
            name = " / ".join([*parameter.opts, *parameter.secondary_opts]) + value
        plain = parameter.default in (None, "") or isinstance(parameter.default, bool)
        meaning = parameter.help.replace("*", r"\*").replace(r"\\*", r"\\\*")
        yield f"| `{name}` | {meaning}{'' if plain else f' Default: `{parameter.default}`.'} |"
    yield ""


def commands():
    found, shared = get_command(make_app()).commands, {title: {} for title in SHARED}
    for family, names in COMMANDS.items():
        yield from (f"## {family}", "")
        for name in names:
            summary, example = inspect.cleandoc(found[name].help).split("\n\nExample: ")
            yield from (f"### luna {name}", "", summary, "", "```sh", example, "```", "")
            panels = {}
            for parameter in found[name].params:
                panel = parameter.rich_help_panel
                panels.setdefault(panel if panel in SHARED else None, []).append(parameter)
            yield from _table(panels.pop(None))
            for title, parameters in panels.items():
                shared[title] |= {parameter.name: parameter for parameter in parameters}
            if panels:
                links = (f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title in panels)
                yield from (f"It also takes the options for: {', '.join(links)}.", "")
    yield from ("## Shared options", "")
    for title, parameters in shared.items():
        yield from (f"### {title}", "")
        yield from _table(parameters.values())


def methods():
    yield from ("| Method | Gives |", "|---|---|")
    for name, method in inspect.getmembers(Corpus, inspect.isroutine):
        if not name.startswith("_"):
            own = [one for one in inspect.signature(method).parameters.values() if one.name not in ("self", "opened")]
            signature = inspect.Signature([one.replace(annotation=one.empty) for one in own])
            yield f"| `{name}{signature}` | {inspect.getdoc(method).splitlines()[0]} |"
    yield ""
