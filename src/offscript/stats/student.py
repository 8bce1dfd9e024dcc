"""Student's t distribution. SciPy is imported on first use, so that a run starts sooner."""


def t_share_below(df: float, t: float) -> float:
    """Returns the share of the distribution that lies below `t`."""
    from scipy.special import stdtr

    return float(stdtr(df, t))


def t_quantile(df: float, share: float) -> float:
    """Returns the t that has this share of the distribution below it."""
    from scipy.special import stdtrit

    return float(stdtrit(df, share))
