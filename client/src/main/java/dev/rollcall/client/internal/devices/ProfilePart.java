package dev.rollcall.client.internal.devices;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One kind of item in the profile, and where this home keeps its own. */
public interface ProfilePart {
  /** What the names of its items start with. */
  String kind();

  /** This home's, by a name that is the same on every device. */
  Map<String, String> items();

  /** Takes another device's change. A null value is a removal. */
  void put(String name, @Nullable String value);
}
