"""The definitions of the scores of a whole forecast of classes."""

from hailodds.verification.measures.log_score import LOG_SCORE
from hailodds.verification.scores import Family, Reason, higher_to_one, lower_to_zero

_ONE_CLASS = (Reason("only one class was observed"),)
_NONE_FORECAST = (Reason("no class was ever forecast"),)
_NONE_OBSERVED = (Reason("no class was ever observed"),)
_POOLED = "equals accuracy, except for multilabel"

CLASSES = Family(
    "Classes",
    "In the top-level `scores`. There are K classes. Oᵢ and Fᵢ are the shares of cases in which "
    "class i was observed and forecast. Probabilities forecast their most likely class; for one "
    "event, `cutoff` decides. `rps`, `rpss` and `gerrity` need ordered classes. Kind `multilabel` "
    "has no single forecast class, so it has none of those three, nor `heidke`, `peirce` or "
    "`log_score`; its events have the last three.",
    (
        higher_to_one(
            "accuracy",
            "Share of cases right",
            "How often the forecast class occurred.",
            "PC = the share of cases with the right class (multilabel: with every label right)",
            "0 to 1",
            synonyms="proportion correct, subset accuracy",
            tested_as="misclassification_rate",
        ),
        lower_to_zero(
            "misclassification_rate",
            "Share of cases wrong",
            "How often another class occurred.",
            "1 − PC",
            "0 to 1",
            synonyms="error rate, zero-one loss",
            precedence=1,
        ),
        lower_to_zero(
            "hamming_loss",
            "Share of labels wrong",
            "How often one label's yes or no was wrong.",
            "multilabel only: the share of labels that are wrong",
            "0 to 1",
            synonyms="label error rate",
        ),
        higher_to_one(
            "heidke",
            "Heidke skill score",
            "Accuracy beyond chance; 0 is no skill.",
            "(PC − Σ OᵢFᵢ) / (1 − Σ OᵢFᵢ)",
            "−1 to 1",
            synonyms="HSS, Cohen's kappa",
            undefined=(Reason("one class was always both forecast and observed"),),
        ),
        higher_to_one(
            "peirce",
            "Peirce skill score",
            "How well outcomes are told apart; 0 is no skill.",
            "(PC − Σ OᵢFᵢ) / (1 − Σ Oᵢ²)",
            "up to 1",
            synonyms="Hanssen–Kuipers discriminant",
            undefined=_ONE_CLASS,
        ),
        higher_to_one(
            "gerrity",
            "Gerrity skill score",
            "Skill that rewards near misses and rare classes.",
            "the mean of H − F over the K − 1 ways to cut the ordered classes in two",
            "−1 to 1",
            synonyms="GSS",
            undefined=(Reason("the first or the last class was never observed"),),
        ),
        higher_to_one(
            "precision_micro",
            "Precision, classes pooled",
            "The share of all yeses that were right.",
            "Σ a / Σ (a + b), over the classes",
            "0 to 1",
            synonyms=_POOLED,
            undefined=_NONE_FORECAST,
        ),
        higher_to_one(
            "recall_micro",
            "Recall, classes pooled",
            "The share of all events that were forecast.",
            "Σ a / Σ (a + c)",
            "0 to 1",
            synonyms=_POOLED,
            undefined=_NONE_OBSERVED,
        ),
        higher_to_one(
            "f1_micro",
            "F1, classes pooled",
            "The harmonic mean of pooled precision and recall.",
            "Σ 2a / Σ (2a + b + c)",
            "0 to 1",
            synonyms=_POOLED,
            undefined=_NONE_OBSERVED,
        ),
        higher_to_one(
            "precision_macro",
            "Precision, mean of classes",
            "Precision, with every class counting alike.",
            "the mean precision of the classes that were ever forecast",
            "0 to 1",
            synonyms="macro-averaged success ratio",
            undefined=_NONE_FORECAST,
        ),
        higher_to_one(
            "recall_macro",
            "Recall, mean of classes",
            "Detection, with every class counting alike.",
            "the mean POD of the classes that were ever observed",
            "0 to 1",
            synonyms="balanced accuracy",
            undefined=_NONE_OBSERVED,
        ),
        higher_to_one(
            "f1_macro",
            "F1, mean of classes",
            "F1, with every class counting alike.",
            "the mean F1 of the classes that were ever forecast or observed",
            "0 to 1",
            synonyms="macro-averaged F-measure",
            undefined=_NONE_OBSERVED,
        ),
        lower_to_zero(
            "rps",
            "Ranked probability score",
            "The squared error of the cumulative probabilities.",
            'the mean Brier score of the K − 1 events "class i or lower"',
            "0 to 1",
            synonyms="the plain sum is K − 1 times this",
            precedence=4,
        ),
        higher_to_one(
            "rpss",
            "Ranked probability skill",
            "The share of the reference's RPS that is saved.",
            "1 − RPS / RPS of the reference, which is the sample's class frequencies by default",
            "−∞ to 1",
            synonyms="ranked probability skill score",
            undefined=_ONE_CLASS,
            skill_of="rps",
        ),
        LOG_SCORE,
    ),
)
