# Build from the top of the repository: docker build -f app/Dockerfile .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 mvn --batch-mode --quiet -DskipTests -pl app -am package

FROM eclipse-temurin:17-jre
RUN apt-get update \
 && apt-get install --yes --no-install-recommends curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home --home-dir /var/lib/custody custody
COPY --from=build /source/app/target/custody.jar /opt/custody.jar
USER 10001
WORKDIR /var/lib/custody
ENV CUSTODY_DATA_DIR=/var/lib/custody SERVER_ADDRESS=0.0.0.0
VOLUME /var/lib/custody
EXPOSE 8080
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=60", "-XX:+ExitOnOutOfMemoryError", "-jar", "/opt/custody.jar"]
