# The MLflow server, and metacleo for the job that seeds it. Built from the project's folder.
FROM python:3.14-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /src/
COPY metacleo /src/metacleo
COPY docker /opt/stack
RUN pip install --no-cache-dir --constraint /opt/stack/versions.txt "/src[server]" && rm -r /src

RUN useradd --create-home --uid 10001 mlflow
USER 10001
WORKDIR /home/mlflow
ENV MLFLOW_DISABLE_TELEMETRY=true AWS_EC2_METADATA_DISABLED=true
CMD ["sh", "/opt/stack/start-server.sh"]
