"""Options that several commands share."""

import click

target_option = click.option("--target", metavar="COL", help="The label column.")
sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of an Excel file.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else on stdout."
)
