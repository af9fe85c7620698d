"""Call the service through the generated client.

After `make clients` and `pip install clients/python/generated`:
python clients/python/example.py http://127.0.0.1:8000
"""

import io
import os
import sys

from hailodds_client import AuthenticatedClient, models
from hailodds_client.api.forecast import predict, predict_sounding
from hailodds_client.api.verify import verify
from hailodds_client.types import File

key = os.environ.get("HAILODDS_API_KEY", "")  # ignored by a service that has none
client = AuthenticatedClient(sys.argv[1], token=key, prefix="", auth_header_name="X-API-Key")

file = File(io.BytesIO(client.get_httpx_client().get("/examples/sounding.txt").content))
sounding = predict_sounding.sync(client=client, body=file, model="sars-lda")
assert isinstance(sounding, models.SoundingReply), sounding
print("sounding", sounding.forecasts[0].expected_size_mm)

case = models.Case.from_dict(sounding.forecasts[0].to_dict()["predictors"])
case.id = "DDC"
reply = predict.sync(client=client, body=models.PredictRequest(cases=[case]), model="sars-lda")
assert isinstance(reply, models.PredictReply), reply
print("predict", reply.forecasts[0].expected_size_mm)

mistyped = models.Case(mucape="lots")  # type: ignore[arg-type]  # a predictor is a number

classes = ["small", "large"]
pairs = {"kind": "prediction", "forecasts": reply.to_dict()["forecasts"], "observations": [100]}
for body in (
    models.PredictionRequest.from_dict(pairs | {"model": "sars-lda"}),
    models.BinaryRequest(kind="binary", forecasts=[0.1, 0.8], observations=[0, 1]),
    models.MulticlassRequest(
        kind="multiclass", classes=classes, forecasts=[[0.7, 0.3]], observations=["small"]
    ),
    models.MultilabelRequest(
        kind="multilabel", classes=["hail", "wind"], forecasts=[[0.7, 0.6]], observations=[[1, 0]]
    ),
    models.CategoricalRequest(kind="categorical", forecasts=[*classes], observations=[*classes]),
    models.TableRequest(kind="table", classes=classes, counts=[[28, 23], [72, 2680]]),
    models.ContinuousRequest(kind="continuous", forecasts=[25, 45], observations=[22, 51]),
    models.EnsembleRequest(kind="ensemble", forecasts=[[20, 25, 40]], observations=[22]),
    models.QuantileRequest(
        kind="quantile", levels=[0.1, 0.9], forecasts=[[20, 40]], observations=[22]
    ),
    models.FieldRequest(
        kind="field", threshold=25, forecasts=[[[0, 30], [0, 0]]], observations=[[[0, 0], [0, 40]]]
    ),
):
    report = verify.sync(client=client, body=body)
    assert isinstance(report, models.Report), report
    print(report.kind, report.n)
