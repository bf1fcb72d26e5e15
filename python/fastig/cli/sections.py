"""Option groups, each with one heading in the help and one dict for the command."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

#: The options that were given, by the library's parameter names.
type Options = dict[str, Any]


class Section(NamedTuple):
    """The command receives the values of ``options`` as its parameter ``argument``."""

    argument: str
    heading: str
    options: list[click.Option]


class Command(click.Command):
    """A command with ``sections``. An option that is not given has the library's default."""

    def __init__(self, *args: Any, sections: Sequence[Section] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sections = sections
        self.section_options = [option for section in sections for option in section.options]
        self.params += self.section_options

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Click would keep only the last value of an option that does not accumulate.
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(occurrences).items():
            if count > 1 and not parameter.multiple and not parameter.is_eager:
                flags = "/".join([max(parameter.opts, key=len), *parameter.secondary_opts])
                raise click.UsageError(f"{flags} is given {count} times, but takes one value")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        for section in self.sections:
            values = {option.name: ctx.params.pop(str(option.name)) for option in section.options}
            given_options = {name: value for name, value in values.items() if value is not None}
            ctx.params[section.argument] = given_options
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        own_options = [option for option in options if option not in self.section_options]
        for _, heading, options in [("", "Options", own_options), *self.sections]:
            with formatter.section(heading):
                records = (option.get_help_record(ctx) for option in options)
                formatter.write_dl(list(filter(None, records)))
