"""The definitions of an ensemble's scores."""

from hailodds.verification.scores import (
    Family,
    Reason,
    ScoreDefinition,
    higher_to_one,
    lower_to_zero,
)

_ONE_MEMBER = Reason("no case has two members", lambda draws: not draws["_several"][0])

ENSEMBLES = Family(
    "Ensembles",
    "In the top-level `scores`. A case has the m members xᵢ that are not missing, and the "
    "observation y. In Hersbach's (2000) decomposition, gᵢ is the mean width between the i-th and "
    "the next sorted member, and oᵢ is how often y lay below it. It adds up: CRPS = reliability − "
    "resolution + uncertainty. `crps_fair` and `spread` leave out cases with one member.",
    (
        lower_to_zero(
            "crps",
            "Continuous ranked probability score",
            "The absolute error of a whole distribution.",
            "mean [Σ |xᵢ − y| / m − Σ Σ |xᵢ − xⱼ| / 2m²]",
            "0 to ∞",
            synonyms="empirical CRPS; for one member, the MAE",
            precedence=5,
        ),
        lower_to_zero(
            "crps_fair",
            "Fair CRPS",
            "The CRPS to expect from infinitely many such members.",
            "the same, with 2m(m − 1) for 2m²",
            "0 to ∞",
            synonyms="Ferro's adjusted CRPS",
            undefined=(_ONE_MEMBER,),
        ),
        higher_to_one(
            "crps_skill",
            "CRPS skill score",
            "The share of the reference's CRPS that is saved.",
            "1 − CRPS / CRPS of the reference, which is crps_uncertainty by default",
            "−∞ to 1",
            synonyms="CRPSS",
            undefined=(Reason("the observations are constant"),),
            skill_of="crps",
        ),
        lower_to_zero(
            "crps_reliability",
            "CRPS term: unreliability",
            "What bias and a wrong spread cost.",
            "Σ gᵢ (oᵢ − i / m)²",
            "0 to ∞",
            synonyms="Reli",
            recentred=True,
        ),
        ScoreDefinition(
            "crps_resolution",
            "CRPS term: resolution",
            "What the calibrated ensemble saves over climatology.",
            "crps_uncertainty − crps_potential",
            "up to crps_uncertainty",
            better="higher",
            synonyms="Resol",
        ),
        ScoreDefinition(
            "crps_uncertainty",
            "CRPS term: uncertainty",
            "How much the observations vary.",
            "half the mean |y − y₂| over all pairs of observations",
            "0 to ∞",
            synonyms="CRPS of the sample climatology",
        ),
        lower_to_zero(
            "crps_potential",
            "Potential CRPS",
            "The CRPS if the ensemble were reliable.",
            "Σ gᵢ oᵢ (1 − oᵢ)",
            "0 to ∞",
            synonyms="CRPSpot",
        ),
        ScoreDefinition(
            "spread",
            "Ensemble spread",
            "How far the members lie from their mean.",
            "√ mean s², where s² is the members' variance with divisor m − 1",
            "0 to ∞",
            synonyms="ensemble standard deviation",
            undefined=(_ONE_MEMBER,),
        ),
        ScoreDefinition(
            "spread_error_ratio",
            "Spread ÷ error",
            "Below 1, the ensemble is too sure of itself.",
            "√ mean [s² (m + 1) / m] / RMSE of the ensemble mean",
            "0 to ∞",
            perfect="1",
            synonyms="spread–skill ratio, corrected for the ensemble's size",
            undefined=(_ONE_MEMBER, Reason("the ensemble mean is perfect")),
        ),
    ),
)
