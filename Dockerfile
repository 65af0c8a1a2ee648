FROM python:3.11-slim-bookworm

# For a GPU, build with --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 RAGSITE_DATA_DIR=/data RAGSITE_CACHE_DIR=/cache

# For the local model, for scans, and for old DOC and PPT files. Debian drops old versions, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 tesseract-ocr libreoffice-writer libreoffice-impress \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY requirements.txt .
RUN pip install --no-deps --index-url "$TORCH_INDEX" "$(grep '^torch==' requirements.txt)" \
    && pip install --requirement requirements.txt
COPY . .
RUN pip install --no-deps . \
    && useradd --create-home --uid 1000 ragsite \
    && install --directory --mode 700 --owner ragsite /data /cache

USER 1000
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["ragsite"]
CMD ["serve", "--host", "0.0.0.0"]
