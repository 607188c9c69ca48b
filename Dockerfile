# Precedent, built and tested on Debian 13. No Docker engine has run this file. `./x debian13` runs its RUN lines in a
# root that debootstrap makes.
FROM debian:13
WORKDIR /src/precedent
COPY . .
RUN ./x demo
RUN ./x test
ENTRYPOINT ["/src/precedent/build/release/precedent"]
