FROM debian:bookworm-slim AS build
WORKDIR /src
# The packages come first, so that a change to the code does not install them again.
COPY scripts/common.sh scripts/
COPY scripts/packages/build.txt scripts/packages/
RUN ["bash", "-c", "source scripts/common.sh && install_packages build"]
COPY . .
ARG CMAKE_OPTIONS
RUN --mount=type=cache,target=/root/.cache/ccache scripts/build $CMAKE_OPTIONS \
    && cmake --install build --component programs --strip --prefix /opt/kerf

FROM debian:bookworm-slim
COPY scripts/packages/runtime.txt /tmp/
RUN apt-get update -qq \
    && grep -v '^#' /tmp/runtime.txt \
       | DEBIAN_FRONTEND=noninteractive xargs apt-get install -y -qq --no-install-recommends \
    && apt-get clean \
    && rm -r /var/lib/apt/lists/* /tmp/runtime.txt
COPY --from=build /opt/kerf /usr/local

# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV KERF_GRPC_ADDRESS=0.0.0.0:50051 KERF_METRICS_ADDRESS=0.0.0.0:9464
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["kerf", "health"]
ENTRYPOINT ["kerf-server"]
