package dev.rollcall.client;

import dev.rollcall.protocol.Pubkey;

/** A key that this home takes mail from, under the name that its person gave it. */
public record Peer(String name, Pubkey key) {}
