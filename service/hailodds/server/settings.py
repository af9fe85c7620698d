"""How the service runs. Each setting is an environment variable, HAILODDS_<NAME>."""

from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr

from hailodds.limits import Limits
from hailodds.models.registry import DEFAULT_MODEL


class Settings(Limits):
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on.")
    workers: PositiveInt = Field(1, description="Server processes.")
    models: Path | None = Field(None, description="A folder of further bundles.")
    default_model: str = Field(DEFAULT_MODEL, description="The model of a request that names none.")
    watch_models: bool = Field(False, description="Reload whenever the folder of bundles changes.")
    api_key: SecretStr | None = Field(
        None, description="If set, every POST needs it in X-API-Key. GET routes stay open."
    )
    cors_origins: str = Field("", description="Origins that a browser may call from, with commas.")
    pool_size: PositiveInt = Field(
        2, description="Threads, and also worker processes, of each server process."
    )
    queue_size: NonNegativeInt = Field(
        16, description="Further requests that each pool holds. The next gets 503."
    )
    keep_warm: bool = Field(True, description="Keep a worker process ready, its libraries loaded.")
    helper_memory_bytes: PositiveInt = Field(
        2 * 2**30, description="The most that a worker process may allocate, on Linux."
    )
    stall_timeout_s: PositiveInt = Field(
        20, description="How long a client may take to send or read 256 KiB."
    )
    shutdown_timeout_s: PositiveInt = Field(
        25, description="How long requests may go on after SIGTERM."
    )
    access_log: bool = Field(True, description="Log a line for each request.")
    drift_metrics: bool = Field(True, description="Keep the metrics of drift.")
