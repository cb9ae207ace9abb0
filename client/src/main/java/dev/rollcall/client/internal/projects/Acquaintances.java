package dev.rollcall.client.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a home has seen of one project: each member's first key, which a broker cannot then swap
 * unnoticed, and the addresses that it wrote to, so that mail can wait out an outage.
 */
public final class Acquaintances {
  private final String project;
  private final JsonFile file;

  public Acquaintances(PrivateFolder home, String project) {
    this.project = project;
    this.file = JsonFile.versioned(home.child("projects"), project + ".json", 1);
  }

  public static List<Acquaintances> all(PrivateFolder home) {
    return Stream.ofNullable(home.child("projects").path().toFile().list())
        .flatMap(Stream::of)
        .filter(name -> name.endsWith(".json"))
        .map(name -> new Acquaintances(home, name.substring(0, name.lastIndexOf('.'))))
        .toList();
  }

  public String project() {
    return project;
  }

  /** Remembers the keys of members that are new here, and returns those whose key has changed. */
  public List<String> meet(String projectId, Map<String, Pubkey> members) {
    if (members.keySet().stream().anyMatch(name -> keyOf(projectId, name) == null)) {
      file.edit(
          json ->
              members.forEach(
                  (name, key) ->
                      keysIn(json, projectId)
                          .putIfAbsent(Naming.fold(name), json.textNode(key.toString()))));
    }
    return members.entrySet().stream()
        .filter(member -> !member.getValue().toString().equals(keyOf(projectId, member.getKey())))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Takes a key on a person's word. Addresses under the one before take no more mail. */
  public void trust(String projectId, String member, Pubkey key) {
    file.edit(
        json -> {
          JsonNode before =
              keysIn(json, projectId).replace(Naming.fold(member), json.textNode(key.toString()));
          if (before != null && !before.asText().equals(key.toString())) {
            json.withObjectProperty("addresses")
                .removeIf(address -> address.asText().startsWith(before.asText()));
          }
        });
  }

  public RollcallException changeOf(String member) {
    return ErrorCode.KEY_CHANGED.because(
        member
            + " has another key in "
            + project
            + " than before, so no mail passes either way. "
            + "A person should get the key from them, as `rollcall whoami` prints it, and run `rollcall project trust "
            + project
            + " MEMBER KEY`.");
  }

  public Optional<Address> addressOf(String agent) {
    return Optional.ofNullable(file.parse(json -> Json.optionalText(json.path("addresses"), agent)))
        .map(Address::parse);
  }

  public Optional<String> agentAt(Address address) {
    return file.parse(
        json ->
            json.path("addresses")
                .propertyStream()
                .filter(noted -> noted.getValue().asText().equals(address.toString()))
                .map(Map.Entry::getKey)
                .findAny());
  }

  public void noteAddress(String agent, Address address) {
    if (!addressOf(agent).equals(Optional.of(address))) {
      file.edit(json -> json.withObjectProperty("addresses").put(agent, address.toString()));
    }
  }

  public void forgetAddress(String agent) {
    if (addressOf(agent).isPresent()) {
      file.edit(json -> json.withObjectProperty("addresses").remove(agent));
    }
  }

  private @Nullable String keyOf(String projectId, String member) {
    return file.parse(
        json -> Json.optionalText(json.path("keys").path(projectId), Naming.fold(member)));
  }

  private static ObjectNode keysIn(ObjectNode json, String projectId) {
    return json.withObjectProperty("keys").withObjectProperty(projectId);
  }
}
