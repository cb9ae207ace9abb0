package dev.rollcall.client;

import java.nio.file.Path;
import java.util.Map;
import java.util.ServiceLoader;

/**
 * How the API's static methods find the code behind it, so that no package depends on its user.
 * Programs start at {@link Rollcall#builder} and {@link Home}.
 */
public interface Provider {
  RollcallBuilder builder();

  Home homeAt(Path folder);

  Home homeFrom(Map<String, String> environment);

  static Provider load() {
    return ServiceLoader.load(Provider.class, Provider.class.getClassLoader())
        .findFirst()
        .orElseThrow();
  }
}
