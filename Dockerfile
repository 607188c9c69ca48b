# Precedent's package on a bare Debian: ./x package && docker build --tag precedent .
# No Docker engine has run this file.

# The package depends on the libraries of the release that built it.
ARG DEBIAN=12
FROM debian:${DEBIAN}-slim
COPY build/precedent_*.deb /tmp/
RUN apt-get update && apt-get install --yes --no-install-recommends /tmp/precedent_*.deb ca-certificates && \
    rm -rf /tmp/precedent_*.deb /var/lib/apt/lists/*
USER precedent
WORKDIR /var/lib/precedent
ENTRYPOINT ["precedent"]
