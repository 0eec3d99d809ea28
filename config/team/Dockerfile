# UNTESTED: this image has not been built. Its context is the root of memwarden's repository.
FROM python:3.13-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md AGENTS.md /memwarden/
COPY src /memwarden/src
RUN pip install --no-cache-dir "/memwarden[postgres]" \
    && useradd --uid 1000 --create-home memwarden \
    && install -d -o memwarden -m 700 /state
USER memwarden
ENV MEMWARDEN_HOME=/state HF_HOME=/state/models
WORKDIR /project
ENTRYPOINT ["memwarden"]
