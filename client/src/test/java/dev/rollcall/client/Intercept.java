package dev.rollcall.client;

import dev.rollcall.client.internal.relay.Relay;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Stands between a client and a relay: sees each request by its method's name, and decides what
 * becomes of it.
 */
@FunctionalInterface
interface Intercept {
  Set<String> LOCAL =
      Set.of(
          "url",
          "close",
          "interruptPoll",
          "interrupt",
          "access",
          "database",
          "logChanges",
          "onlyLogStamp",
          "dropConnections",
          "hashCode",
          "toString");

  Object handle(String route, Object[] arguments, Supplier<Object> proceed);

  default Relay around(Relay relay) {
    return (Relay)
        Proxy.newProxyInstance(
            Relay.class.getClassLoader(),
            new Class<?>[] {Relay.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("equals")) {
                return proxy == arguments[0];
              }
              Supplier<Object> proceed =
                  () -> {
                    try {
                      return method.invoke(relay, arguments);
                    } catch (InvocationTargetException e) {
                      throw (RuntimeException) e.getCause();
                    } catch (IllegalAccessException e) {
                      throw new AssertionError(e);
                    }
                  };
              return LOCAL.contains(method.getName())
                  ? proceed.get()
                  : handle(method.getName(), arguments, proceed);
            });
  }
}
