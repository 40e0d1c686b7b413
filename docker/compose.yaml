# A team's store: see docs/team.md. Secrets come from .env, which make-secrets.sh writes.
name: metacleo

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run make-secrets.sh first}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run make-secrets.sh first}

x-ours: &ours
  build: { context: .., dockerfile: docker/Dockerfile }
  user: "10001"

x-often: &often { interval: 5s, timeout: 5s, retries: 12, start_period: 60s }

services:
  postgres:
    <<: *service
    image: postgres:15.14-bookworm
    user: postgres
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-secrets.sh first}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    user: "1000:1000"
    entrypoint: [sh, /start-s3.sh]
    environment: { <<: *s3-keys, S3_FOLDER: /data, S3_HOST: 0.0.0.0 }
    volumes: ["artifacts:/data", "./start-s3.sh:/start-s3.sh:ro"]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  mlflow:
    <<: [*service, *ours]
    depends_on:
      postgres: { condition: service_healthy }
      s3: { condition: service_healthy }
    environment:
      <<: *s3-keys
      MLFLOW_S3_ENDPOINT_URL: http://s3:8333
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow@postgres/mlflow
      PGPASSWORD: ${POSTGRES_PASSWORD:?run make-secrets.sh first}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run make-secrets.sh first}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${SESSION_KEY:?run make-secrets.sh first}
      MLFLOW_HOST: 0.0.0.0
      MLFLOW_WORKERS: ${WORKERS:-2}
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,localhost:*,127.0.0.1:*,${PUBLIC_HOST:-localhost}
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: https://${PUBLIC_HOST:-localhost}
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  seed:
    <<: [*service, *ours]
    restart: "no"
    depends_on:
      mlflow: { condition: service_healthy }
    command: [sh, /opt/stack/seed.sh]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      MLFLOW_TRACKING_PASSWORD: ${ADMIN_PASSWORD:?run make-secrets.sh first}

volumes:
  database:
  artifacts:
