FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
RUN python -m venv /opt/foldergate
COPY deploy/requirements.txt .
RUN /opt/foldergate/bin/pip install --require-hashes -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY app app
RUN /opt/foldergate/bin/pip install --no-deps . && /opt/foldergate/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim-bookworm
# Tesseract reads scans. The font draws the letters of a PDF that does not include its own.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*
RUN groupadd --gid 10001 foldergate \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/foldergate --shell /usr/sbin/nologin foldergate \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/foldergate \
    && install -d /files
COPY --from=build /opt/foldergate /opt/foldergate
# The working directory is the served folder, so Python must never import from it.
ENV PATH=/opt/foldergate/bin:$PATH \
    PYTHONSAFEPATH=1 \
    FOLDERGATE_HOST=0.0.0.0 \
    FOLDERGATE_PORT=8000 \
    FOLDERGATE_STATE_DIR=/var/lib/foldergate
# Nothing is written outside the state volume, /tmp and writable roots: run it with --read-only --tmpfs /tmp.
VOLUME /var/lib/foldergate
WORKDIR /files
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s CMD ["python", "-I", "-c", \
    "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['FOLDERGATE_PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["foldergate"]
CMD ["serve"]
