package dev.custody.released;

import com.google.common.collect.Sets;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * An OpenAPI description as plain statements. A program that was written against one keeps working as long as every
 * offer stays, and no route that it knew makes a new demand.
 */
record ApiPromises(Set<String> offers, Set<String> demands) {

    static ApiPromises of(JsonNode description) {
        ApiPromises promises = new ApiPromises(new TreeSet<>(), new TreeSet<>());
        description
                .get("paths")
                .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> promises.addRoute(
                        description,
                        method.toUpperCase(Locale.ROOT) + " " + path.replaceAll("\\{[^/]*}", "{}"),
                        operation)));
        return promises;
    }

    List<String> brokenBy(ApiPromises later) {
        return Stream.concat(
                        Sets.difference(offers, later.offers).stream().map(offer -> "gone: " + offer),
                        Sets.difference(later.demands, demands).stream()
                                .filter(demand -> offers.contains(demand.substring(0, demand.indexOf(" needs "))))
                                .map(demand -> "new: " + demand))
                .toList();
    }

    private void addRoute(JsonNode description, String route, JsonNode operation) {
        offers.add(route);
        for (JsonNode parameter : operation.path("parameters")) {
            if (!parameter.get("in").asString().equals("path")) {
                String name = parameter.get("name").asString();
                addSchema(description, route + " ?" + name, parameter.get("schema"), List.of());
                if (parameter.path("required").asBoolean(false)) {
                    demands.add(route + " needs ?" + name);
                }
            }
        }
        if (operation.at("/requestBody/required").asBoolean(false)) {
            demands.add(route + " needs a body");
        }
        operation
                .at("/requestBody/content")
                .forEach(body -> addSchema(description, route + " takes $", body.path("schema"), List.of()));
        operation.path("responses").forEachEntry((status, response) -> {
            offers.add(route + " gives " + status);
            response.path("content")
                    .forEach(body ->
                            addSchema(description, route + " gives " + status + " $", body.path("schema"), List.of()));
        });
    }

    /** Schemas' names are no part of the contract, so references are followed. */
    private void addSchema(JsonNode description, String place, JsonNode schema, List<String> followed) {
        String reference = schema.path("$ref").asString("");
        if (!reference.isEmpty()) {
            if (!followed.contains(reference)) {
                addSchema(
                        description,
                        place,
                        description.at(reference.substring(1)),
                        Stream.concat(followed.stream(), Stream.of(reference)).toList());
            }
            return;
        }
        offers.add(place);
        JsonNode type = schema.path("type");
        (type.isString() ? Stream.of(type) : type.valueStream())
                .forEach(each -> offers.add(place + " as " + each.asString()));
        schema.path("enum").forEach(value -> offers.add(place + " = " + value));
        if (place.contains(" takes ")) {
            schema.path("required").forEach(field -> demands.add(place + " needs " + field));
        }
        schema.path("properties")
                .forEachEntry((field, inner) -> addSchema(description, place + "." + field, inner, followed));
        Stream.of("items", "additionalProperties")
                .filter(schema::has)
                .forEach(part -> addSchema(description, place + "[]", schema.get(part), followed));
        Stream.of("oneOf", "anyOf", "allOf")
                .flatMap(part -> schema.path(part).valueStream())
                .forEach(inner -> addSchema(description, place, inner, followed));
    }
}
