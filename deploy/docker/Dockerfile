# From the root of a clone: docker build -f deploy/docker/Dockerfile -t keelson .

FROM docker.io/library/golang:1.26-bookworm AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends librocksdb-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    make install DESTDIR=/out PREFIX=/usr/local \
    && test -x /out/usr/local/bin/keelson-engine-rocksdb

FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates librocksdb7.8 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 keelson \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/keelson keelson \
    && install -d -o keelson -g keelson -m 700 /var/lib/keelson
COPY --from=build /out/ /

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/keelson
# `keelson login` keeps its token under XDG_CONFIG_HOME, which must be writable and should not last.
ENV XDG_CONFIG_HOME=/tmp \
    KEELSON_DATA_DIR=/var/lib/keelson \
    KEELSON_LISTEN=0.0.0.0:7091
VOLUME /var/lib/keelson
EXPOSE 7091 9091
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["keelson", "health"]
ENTRYPOINT ["keelson"]
CMD ["serve"]
