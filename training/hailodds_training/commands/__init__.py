"""The commands of `hailodds-train`. Each imports its own work, so that help comes at once."""

from hailodds.cli.flags import new_app
from hailodds_training.commands import (
    audit,
    calibrate,
    cases,
    compare,
    evaluate,
    fit,
    import_model,
    sars,
    select,
)

app = new_app("From a table of cases to a model that hailodds can serve.")
app.command("cases")(cases.cases)
app.command("audit")(audit.audit)
app.command("fit")(fit.fit)
app.command("select")(select.select)
app.command("compare")(compare.compare)
app.command("evaluate")(evaluate.evaluate)
app.command("calibrate")(calibrate.calibrate)
app.command("import")(import_model.import_model)
app.command("sars")(sars.rebuild_sars)
