// After `make clients`: node clients/typescript/generated/example.js http://127.0.0.1:8000
import createClient from "openapi-fetch";
import type { components, paths } from "./generated/schema.js";

const baseUrl = process.argv[2];
// Forecasts can also come as tables. Naming the media types narrows each reply to its JSON form.
const client = createClient<paths, "application/json" | "application/problem+json">({ baseUrl });

function answer<Data>(reply: { data?: Data; error?: components["schemas"]["ProblemDocument"] }) {
  if (!reply.data) throw new Error(reply.error?.detail);
  return reply.data;
}

const params = { query: { model: "sars-lda" } };
const file = await (await fetch(`${baseUrl}/examples/sounding.txt`)).text();
const sounding = answer(
  await client.POST("/predict/sounding", {
    params,
    body: file,
    bodySerializer: (text) => text,
    headers: { "Content-Type": "application/octet-stream" },
  }),
);
console.log("sounding", sounding.forecasts[0].expected_size_mm);

const cases = [{ id: "DDC", ...sounding.forecasts[0].predictors }];
const { forecasts } = answer(await client.POST("/predict", { params, body: { cases } }));
console.log("predict", forecasts[0].expected_size_mm);

// @ts-expect-error: a predictor is a number
const mistyped: components["schemas"]["Case"] = { mucape: "lots" };
// A model of your own may have other predictors, and categories.
const own: components["schemas"]["Case"] = { mucape: 2500, mode: "supercell", vil: 60 };
// @ts-expect-error: only fields have windows
const misplaced: components["schemas"]["VerifyRequest"] = { kind: "table", windows: [3] };

const classes = ["small", "large"];
const requests: components["schemas"]["VerifyRequest"][] = [
  { kind: "prediction", model: "sars-lda", forecasts, observations: [100] },
  { kind: "binary", forecasts: [0.1, 0.8], observations: [0, 1] },
  { kind: "multiclass", classes, forecasts: [[0.7, 0.3]], observations: ["small"] },
  { kind: "multilabel", classes: ["hail", "wind"], forecasts: [[0.7, 0.6]], observations: [[1, 0]] },
  { kind: "categorical", forecasts: classes, observations: classes },
  { kind: "table", classes, counts: [[28, 23], [72, 2680]] },
  { kind: "continuous", forecasts: [25, 45], observations: [22, 51] },
  { kind: "ensemble", forecasts: [[20, 25, 40]], observations: [22] },
  { kind: "quantile", levels: [0.1, 0.9], forecasts: [[20, 40]], observations: [22] },
  { kind: "field", threshold: 25, forecasts: [[[0, 30], [0, 0]]], observations: [[[0, 0], [0, 40]]] },
];
for (const body of requests) {
  const report = answer(await client.POST("/verify", { body }));
  console.log(report.kind, report.n);
}
