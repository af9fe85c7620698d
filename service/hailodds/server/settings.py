"""How the service runs. Each setting is an environment variable, HAILODDS_<NAME>."""

from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr

from hailodds.limits import Limits
from hailodds.models.registry import DEFAULT_MODEL


class Settings(Limits):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = 1
    models: Path | None = None
    default_model: str = DEFAULT_MODEL
    watch_models: bool = False
    api_key: SecretStr | None = None
    cors_origins: str = ""
    pool_size: PositiveInt = 2
    queue_size: NonNegativeInt = 16
    keep_warm: bool = True
    helper_memory_bytes: PositiveInt = 2 * 2**30
    stall_timeout_s: PositiveInt = 20
    shutdown_timeout_s: PositiveInt = 25
    access_log: bool = True
    drift_metrics: bool = True
