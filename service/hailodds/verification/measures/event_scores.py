"""The definitions of an event's scores."""

from hailodds.verification.measures.log_score import LOG_SCORE
from hailodds.verification.scores import (
    Family,
    Reason,
    ScoreDefinition,
    higher_to_one,
    lower_to_zero,
)

# The table is hits, false alarms, misses and correct negatives.
_NEVER = Reason("the event was never observed", lambda draws: not draws["_table"][0, ::2].any())
_ALWAYS = Reason(
    "the event was observed in every case", lambda draws: not draws["_table"][0, 1::2].any()
)
_NEVER_FORECAST = Reason("the event was never forecast")
_ONE_OUTCOME = (_NEVER, _ALWAYS)

YES_NO = Family(
    "An event as yes or no",
    "In each event's `scores`, from its 2×2 `table`: a is `hits`, b `false_alarms`, c `misses`, "
    "d `correct_negatives`, and n their sum. The false alarm *rate* and the false alarm *ratio* "
    "are both called FAR elsewhere, so neither is abbreviated here.",
    (
        higher_to_one(
            "pod",
            "Probability of detection",
            "The share of events that were forecast.",
            "H = a / (a + c)",
            "0 to 1",
            synonyms="hit rate, recall, sensitivity",
            undefined=(_NEVER,),
        ),
        lower_to_zero(
            "false_alarm_rate",
            "Share of non-events forecast",
            "How often a non-event got a yes.",
            "F = b / (b + d)",
            "0 to 1",
            synonyms="probability of false detection (POFD), false positive rate",
            undefined=(_ALWAYS,),
        ),
        lower_to_zero(
            "false_alarm_ratio",
            "Share of yes forecasts wrong",
            "How often a yes was followed by no event.",
            "b / (a + b)",
            "0 to 1",
            synonyms="false discovery rate",
            undefined=(_NEVER_FORECAST,),
        ),
        higher_to_one(
            "specificity",
            "Share of non-events right",
            "How often a non-event got a no.",
            "d / (b + d)",
            "0 to 1",
            synonyms="true negative rate",
            undefined=(_ALWAYS,),
        ),
        higher_to_one(
            "precision",
            "Success ratio",
            "How often a yes was followed by the event.",
            "a / (a + b)",
            "0 to 1",
            synonyms="positive predictive value",
            undefined=(_NEVER_FORECAST,),
        ),
        higher_to_one(
            "f1",
            "F1 score",
            "The harmonic mean of POD and success ratio.",
            "2a / (2a + b + c)",
            "0 to 1",
            synonyms="F-measure, Dice coefficient",
            undefined=(_NEVER,),
        ),
        ScoreDefinition(
            "frequency_bias",
            "Forecast ÷ observed events",
            "Above 1, the event is forecast too often.",
            "(a + b) / (a + c)",
            "0 to ∞",
            perfect="1",
            synonyms="bias score",
            undefined=(_NEVER,),
        ),
        higher_to_one(
            "csi",
            "Critical success index",
            "The share of hits among cases with a yes or an event.",
            "a / (a + b + c)",
            "0 to 1",
            synonyms="threat score, Jaccard index",
            undefined=(_NEVER,),
        ),
        higher_to_one(
            "ets",
            "Equitable threat score",
            "The CSI without the hits that chance would give.",
            "(a − r) / (a + b + c − r), with r = (a + b)(a + c) / n",
            "−1/3 to 1",
            synonyms="Gilbert skill score",
            undefined=_ONE_OUTCOME,
        ),
        higher_to_one(
            "heidke",
            "Heidke skill score",
            "Accuracy beyond chance; 0 is no skill.",
            "2(ad − bc) / [(a + c)(c + d) + (a + b)(b + d)]",
            "−1 to 1",
            synonyms="HSS, Cohen's kappa",
            undefined=_ONE_OUTCOME,
        ),
        higher_to_one(
            "peirce",
            "Peirce skill score",
            "How well outcomes are told apart; 0 is no skill.",
            "H − F",
            "−1 to 1",
            synonyms="true skill statistic, Hanssen–Kuipers discriminant, Youden's J",
            undefined=_ONE_OUTCOME,
        ),
        ScoreDefinition(
            "odds_ratio",
            "Odds ratio",
            "The odds of a hit over those of a false alarm; 1 is no skill.",
            "ad / bc",
            "0 to ∞",
            perfect="∞",
            better="higher",
            synonyms="diagnostic odds ratio",
            undefined=(
                *_ONE_OUTCOME,
                Reason("there are no false alarms or no misses, so it divides by 0"),
            ),
        ),
        higher_to_one(
            "sedi",
            "Symmetric extremal dependence",
            "Skill that stays informative as the event grows rare.",
            "[ln F − ln H − ln(1 − F) + ln(1 − H)] / [ln F + ln H + ln(1 − F) + ln(1 − H)]",
            "−1 to 1",
            synonyms="symmetric extremal dependence index; it reaches 1 only as a limit",
            undefined=(
                *_ONE_OUTCOME,
                Reason("the POD or the false alarm rate is 0 or 1, so a logarithm is infinite"),
            ),
        ),
    ),
)

PROBABILITY = Family(
    "An event's probability",
    "In each event's `scores`. p is the forecast, o is 1 if the event occurred and otherwise 0, "
    "and s is the sample's base rate. Bin k holds a share wₖ of the cases, with mean forecast pₖ "
    "and observed frequency oₖ. BSᵢₛₒ is the Brier score of the isotonic fit of p to "
    "o. Both decompositions add up: BS = REL − RES + UNC + `brier_within_bin` = MCB − DSC + UNC. "
    "The within-bin term is 0 where each distinct forecast has its own bin.",
    (
        lower_to_zero(
            "brier",
            "Brier score",
            "The mean squared error of the probability.",
            "BS = mean (p − o)²",
            "0 to 1",
            synonyms="half of Brier's original two-class score",
            precedence=3,
        ),
        higher_to_one(
            "brier_skill",
            "Brier skill score",
            "The share of the reference's Brier score that is saved.",
            "1 − BS / BS of the reference, which is UNC by default",
            "−∞ to 1",
            synonyms="BSS, D² Brier",
            undefined=_ONE_OUTCOME,
            skill_of="brier",
        ),
        lower_to_zero(
            "brier_reliability",
            "Brier term: unreliability",
            "How far frequencies lie from the probabilities.",
            "REL = Σ wₖ (pₖ − oₖ)²",
            "0 to 1",
            synonyms="calibration term",
            recentred=True,
        ),
        ScoreDefinition(
            "brier_resolution",
            "Brier term: resolution",
            "How far frequencies lie from climatology.",
            "RES = Σ wₖ (oₖ − s)²",
            "0 to UNC",
            better="higher",
            synonyms="resolution term",
            recentred=True,
        ),
        ScoreDefinition(
            "brier_uncertainty",
            "Brier term: uncertainty",
            "How much the observations vary.",
            "UNC = s (1 − s)",
            "0 to 0.25",
            synonyms="Brier score of climatology",
        ),
        ScoreDefinition(
            "brier_within_bin",
            "Brier term: left by binning",
            "What the three binned terms leave out.",
            "BS − (REL − RES + UNC)",
            "either sign",
            synonyms="within-bin variance minus within-bin covariance",
        ),
        lower_to_zero(
            "corp_miscalibration",
            "CORP miscalibration",
            "What recalibration would save.",
            "MCB = BS − BSᵢₛₒ",
            "0 to 1",
            synonyms="reliability without bins",
            recentred=True,
        ),
        ScoreDefinition(
            "corp_discrimination",
            "CORP discrimination",
            "What the recalibrated forecast saves over climatology.",
            "DSC = UNC − BSᵢₛₒ",
            "0 to UNC",
            better="higher",
            synonyms="resolution without bins",
            recentred=True,
        ),
        higher_to_one(
            "auc",
            "Area under the ROC curve",
            "How well the probabilities rank the cases; 0.5 is guessing.",
            "the share of (event, non-event) pairs in which the event has the higher p; "
            "a tie counts half",
            "0 to 1",
            synonyms="c-statistic",
            undefined=_ONE_OUTCOME,
        ),
        LOG_SCORE,
    ),
)

ECONOMIC_VALUE = higher_to_one(
    "economic_value",
    "Relative economic value",
    "The share of a perfect forecast's saving over the better of always and never acting.",
    "1 − [k b + (1 − k) c] / min[k (b + d), (1 − k)(a + c)], where k is cost ÷ loss",
    "−∞ to 1",
    synonyms="relative value, value score",
    undefined=_ONE_OUTCOME,
)
