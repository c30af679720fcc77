FROM golang:1.27-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /syncer ./cmd/syncer

FROM alpine:3.22
# A new volume takes its owner from the directory that it is mounted on.
RUN adduser -D -H -u 7420 syncer && mkdir /var/lib/syncer /credentials && chown syncer /var/lib/syncer /credentials
COPY --from=build /syncer /usr/local/bin/syncer
USER 7420
WORKDIR /var/lib/syncer
EXPOSE 7420 7421
ENTRYPOINT ["syncer"]
CMD ["--help"]
