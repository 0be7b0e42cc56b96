FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY web/dist web/dist
RUN cargo build --release --locked --package fleetbook
COPY deploy/notices.py deploy/
RUN python3 deploy/notices.py

FROM debian:bookworm-slim
# Missions need git, and the health check curl.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/fleetbook fleetbook \
    && install --directory --owner fleetbook --group fleetbook --mode 0700 /var/lib/fleetbook
COPY --from=build /source/target/release/fleetbook /usr/local/bin/fleetbook
COPY LICENSE /usr/share/doc/fleetbook/LICENSE
COPY --from=build /source/NOTICES.txt /source/web/dist/licenses.txt /usr/share/doc/fleetbook/

USER 10001:10001
ENV FLEETBOOK_DATA=/var/lib/fleetbook FLEETBOOK_LISTEN=0.0.0.0:3001
VOLUME /var/lib/fleetbook
EXPOSE 3001
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:3001/health"]
ENTRYPOINT ["fleetbook"]
CMD ["serve"]
