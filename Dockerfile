# One image for every role. See docs/image.md.
ARG BASE=docker.io/library/python:3.11.16-slim-bookworm

FROM ${BASE} AS libraries
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --quiet --no-cache-dir uv==0.14.0
WORKDIR /opt/vidann
COPY pyproject.toml uv.lock ./
# vidann is installed as a link to a package that is still empty, so that a change of code rebuilds none of this.
RUN mkdir vidann && touch README.md vidann/__init__.py \
    && /opt/uv/bin/uv sync --locked --no-dev --extra airflow --compile-bytecode --no-cache \
        --python python3 --no-python-downloads
ARG GPU=false
# uv leaves a lock file that anyone may write to.
RUN case "$GPU" in \
        false) ;; \
        true) version=$(.venv/bin/python -c "from importlib.metadata import version; print(version('onnxruntime'))") \
            && /opt/uv/bin/uv pip uninstall onnxruntime \
            && /opt/uv/bin/uv pip install --compile-bytecode --no-cache "onnxruntime-gpu[cuda,cudnn]==$version" ;; \
        *) echo "GPU must be true or false." >&2; exit 2 ;; \
    esac \
    && rm .venv/.lock

FROM libraries AS models
COPY vidann/core vidann/core
COPY vidann/features vidann/features
ARG MODELS=
RUN mkdir /models && HF_HOME=/tmp/hub .venv/bin/python -m vidann.features.bake /models $MODELS && rm -rf /tmp/hub

FROM ${BASE}
# The official images ship the standard library without bytecode, and a read-only root could never keep any.
# Group 0 may write to /data, for platforms that choose the uid themselves.
RUN python3 -m compileall -q -x '/(tests?|site-packages)/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
    && groupadd --gid 10001 vidann \
    && useradd --uid 10001 --gid 10001 --home-dir /data --no-create-home --no-log-init --shell /usr/sbin/nologin vidann \
    && install --directory --owner 10001 --group 0 --mode 0770 /data
WORKDIR /opt/vidann
COPY --from=libraries /opt/vidann/.venv .venv
COPY --from=models /models .venv/share/vidann
COPY vidann vidann
COPY workers workers
COPY dags dags
RUN .venv/bin/python -m compileall -q vidann workers dags && chmod -R a+rX,go-w vidann workers dags
# USER is for a uid that has no name, which Airflow would refuse.
# Numba does not notice a change in what a kernel calls, so its cache must not outlive the image on a volume.
ENV PATH=/opt/vidann/.venv/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONPATH=/opt/vidann \
    PYTHONUNBUFFERED=1 \
    HOME=/data \
    USER=vidann \
    NUMBA_CACHE_DIR=/tmp/numba \
    VIDANN_HOME=/data/library \
    VIDANN_MODEL_CACHE=/data/models \
    AIRFLOW_HOME=/data/airflow \
    AIRFLOW_CONFIG=/opt/vidann/workers/airflow.cfg \
    AIRFLOW__CORE__PLUGINS_FOLDER=/opt/vidann/dags/plugins \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/vidann/dags
USER 10001:10001
CMD ["vidann", "--help"]
