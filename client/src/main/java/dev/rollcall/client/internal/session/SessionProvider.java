package dev.rollcall.client.internal.session;

import dev.rollcall.client.Home;
import dev.rollcall.client.Provider;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.HomeLocation;
import java.nio.file.Path;
import java.util.Map;

/** The one {@link Provider}. */
public final class SessionProvider implements Provider {
  @Override
  public RollcallBuilder builder() {
    return new SessionBuilder();
  }

  @Override
  public Home homeAt(Path folder) {
    return new HomeFolder(folder, Map.of());
  }

  @Override
  public Home homeFrom(Map<String, String> environment) {
    return new HomeFolder(HomeLocation.of(environment, System.getProperty("os.name")), environment);
  }
}
