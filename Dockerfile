FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
COPY training training
COPY models models
RUN python -m venv /opt/hailodds && /opt/hailodds/bin/pip install --no-cache-dir -c constraints.txt '.[grid]'

FROM build AS train
RUN /opt/hailodds/bin/pip install --no-cache-dir -c constraints.txt '.[train]'
ENV PATH=/opt/hailodds/bin:$PATH MPLCONFIGDIR=/tmp/matplotlib NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /data
USER 10001
ENTRYPOINT ["hailodds-train"]

FROM python:3.11-slim-bookworm AS service
COPY --from=build /opt/hailodds /opt/hailodds
ENV PATH=/opt/hailodds/bin:$PATH HAILODDS_HOST=0.0.0.0 HAILODDS_PORT=8000
# numba compiles for the processor that it runs on, and only reads a cache that it can write to.
ENV MPLCONFIGDIR=/tmp/matplotlib NUMBA_CACHE_DIR=/tmp/numba
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=20s CMD ["python", "-c", "import http.client, os; link = http.client.HTTPConnection('127.0.0.1', int(os.environ['HAILODDS_PORT'])); link.request('GET', '/ready'); raise SystemExit(link.getresponse().status != 200)"]
CMD ["hailodds", "serve"]
