"""``fastig methods``."""

import click

import fastig


@click.command()
def methods() -> None:
    """List the methods and the strategies, with their options."""
    from fastig.cli.arguments import get_option_names
    from fastig.cli.terminal import print_result

    formatter = click.HelpFormatter(max_width=100)
    for heading, registry in (("Methods", fastig.METHODS), ("Strategies", fastig.STRATEGIES)):
        rows = []
        for name, entry in registry.items():
            option_names = ", ".join(get_option_names(entry))
            rows.append((name, entry.summary + (option_names and f"  [{option_names}]")))
        with formatter.section(heading):
            formatter.write_dl(rows)
    formatter.write_paragraph()
    formatter.write_text(
        "An option in brackets follows the name, as in --strategy binary:positive=4,5"
    )
    print_result(formatter.getvalue().rstrip())
