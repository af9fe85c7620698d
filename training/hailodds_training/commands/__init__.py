"""The commands of `hailodds-train`. Each imports its own work, so that help comes at once."""

from hailodds.cli.flags import new_app
from hailodds_training.commands import audit, compare, fit, sars, select

app = new_app("From a table of cases to a model that hailodds can serve.")
app.command("audit")(audit.audit)
app.command("fit")(fit.fit)
app.command("select")(select.select)
app.command("compare")(compare.compare)
app.command("sars")(sars.rebuild_sars)
