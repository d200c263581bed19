FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends dpkg-dev file
WORKDIR /source
COPY . .
RUN ./depesche-dev build && cpack --config build/CPackConfig.cmake -B /package

FROM debian:12-slim
# A fixed id lets Kubernetes see that the user is not root. curl is for health checks.
RUN --mount=from=build,source=/package,target=/package \
    useradd --uid 10001 --user-group --shell /usr/sbin/nologin depesche \
    && apt-get update && apt-get install -y --no-install-recommends /package/*.deb curl \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o depesche /var/lib/depesche
USER 10001
ENV DEPESCHE_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["depesche"]
CMD ["serve"]
