FROM python:3.11-slim-bookworm AS base
RUN python -m venv --without-pip /opt/hailodds
COPY pyproject.toml constraints.txt /source/

FROM base AS project
WORKDIR /source
COPY README.md LICENSE ./
COPY service service
COPY training training
COPY models models
RUN pip --python /opt/hailodds install --no-cache-dir --no-deps .

# This stage never sees the source, so a change there reuses it.
FROM base AS libraries
COPY deploy/install-libraries /source/
# `--build-arg EXTRAS=` leaves out grids and sounding diagrams.
ARG EXTRAS=grid
RUN sh /source/install-libraries $EXTRAS
ENV PATH=/opt/hailodds/bin:$PATH
# numba compiles for the processor that it runs on, and only reads a cache that it can write to.
ENV MPLCONFIGDIR=/tmp/matplotlib NUMBA_CACHE_DIR=/tmp/numba

FROM libraries AS train
RUN sh /source/install-libraries train
COPY --from=project /opt/hailodds /opt/hailodds
WORKDIR /data
USER 10001
ENTRYPOINT ["hailodds-train"]

FROM libraries AS service
COPY --from=project /opt/hailodds /opt/hailodds
ENV HAILODDS_HOST=0.0.0.0 HAILODDS_PORT=8000
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=20s CMD ["python", "-c", "import http.client, os; link = http.client.HTTPConnection('127.0.0.1', int(os.environ['HAILODDS_PORT'])); link.request('GET', '/ready'); raise SystemExit(link.getresponse().status != 200)"]
CMD ["hailodds", "serve"]
