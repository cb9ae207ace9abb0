package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;

/** An entry of a log, and through its hash all before it. */
public record Head(long seq, String hash) {
  public Head {
    if (seq < 1 || hash == null || !Hex.isLowercase(hash, 64)) {
      throw ErrorCode.BAD_REQUEST.because("A head is a \"seq\" from 1, and a \"hash\" in hex.");
    }
  }

  public static Head fromJson(JsonNode json) {
    return new Head(Json.integer(json, "seq"), Json.text(json, "hash"));
  }

  public ObjectNode toJson() {
    return Json.object().put("seq", seq).put("hash", hash);
  }
}
