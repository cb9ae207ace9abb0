package dev.rollcall.tools;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.ReferencedClassObject;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.internal.home.Git;
import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.client.internal.session.OpenSession;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Who may use whom. */
class ArchitectureTest {
  private static final String PROTOCOL = "dev.rollcall.protocol..";
  private static final String BROKER = "dev.rollcall.broker..";
  private static final String CLIENT = "dev.rollcall.client..";
  private static final String TOOLS = "dev.rollcall.tools..";
  private static final String PROJECTS = "dev.rollcall..projects..";
  private static final String SWARM = "dev.rollcall..swarm..";
  private static final String PERSON = "dev.rollcall..person..";
  private static final Pattern LIBRARY =
      Pattern.compile(
          "(com\\.fasterxml|org\\.bouncycastle|okhttp3|okio|kotlin|io\\.netty|dev\\.rollcall\\.client\\.internal)\\..*");

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("/test-classes/"))
          .importPackages("dev.rollcall");

  @Test
  void modulesUseOnlyWhatTheDesignAllows() {
    forbid(PROTOCOL, BROKER, CLIENT, TOOLS, "java.nio.file..", "java.sql..", "io.netty..");
    forbid(BROKER, CLIENT, TOOLS);
    forbid(CLIENT, BROKER, TOOLS, "io.netty..");
  }

  @Test
  void theRelayKnowsNothingOfProjectsOrSwarms() {
    noClasses()
        .that()
        .resideInAnyPackage(PROTOCOL, BROKER, CLIENT, "..tools.relay..", "..tools.cli..")
        .and()
        .resideOutsideOfPackages(PROJECTS, SWARM, PERSON)
        .and()
        .doNotBelongToAnyOf(Broker.class, OpenSession.class) // They assemble the layers.
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(PROJECTS, SWARM)
        .check(CODE);
  }

  @Test
  void projectsKnowNothingOfSwarms() {
    forbid(PROJECTS, SWARM);
  }

  @Test
  void nothingWaitsForDnsToLearnThisMachinesName() {
    noClasses().should().callMethod(InetAddress.class, "getLocalHost").check(CODE);
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("dev.rollcall.(**)").should().beFreeOfCycles().check(CODE);
  }

  @Test
  void theCommandLineBorrowsOnlyPlumbingFromInsideTheLibrary() {
    noClasses()
        .that()
        .resideInAPackage(TOOLS)
        .and()
        .resideOutsideOfPackage("..tools.bench..") // It measures the relay without the library.
        .should()
        .dependOnClassesThat(
            resideInAPackage("..client.internal..")
                .and(
                    not(
                        belongToAnyOf(
                            PrivateFolder.class,
                            JsonFile.class,
                            LockFile.class,
                            Git.class,
                            HomeLocation.class))))
        .check(CODE);
  }

  @Test
  void theClientsPublicSignaturesShowNoLibraryAndNothingInternal() {
    List<JavaClass> api = CODE.stream().filter(ArchitectureTest::isClientApi).toList();
    assertThat(api).extracting(JavaClass::getSimpleName).contains("Rollcall");
    assertThat(api.stream().flatMap(ArchitectureTest::librariesShownBy)).isEmpty();
  }

  /** On the module path, Jackson cannot bind a record whose package is closed to it. */
  @Test
  void theClientOpensThePackagesOfTheRecordsThatItReadsFromJson() throws IOException {
    String module = Files.readString(Path.of("../client/src/main/java/module-info.java"));
    assertThat(
            CODE.stream()
                .flatMap(type -> type.getReferencedClassObjects().stream())
                .filter(
                    use ->
                        use.getOwner().getMethodCallsFromSelf().stream()
                            .noneMatch(call -> call.getName().equals("getLogger")))
                .map(ReferencedClassObject::getValue)
                .filter(
                    type -> type.isRecord() && type.getName().startsWith("dev.rollcall.client."))
                .map(type -> "opens " + type.getPackageName() + " to"))
        .isNotEmpty()
        .allMatch(module::contains);
  }

  private static void forbid(String user, String... used) {
    noClasses()
        .that()
        .resideInAPackage(user)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(used)
        .allowEmptyShould(true)
        .check(CODE);
  }

  private static boolean isClientApi(JavaClass type) {
    String name = type.getName();
    return name.startsWith("dev.rollcall.client.") && !name.contains(".internal.") && isOpen(type);
  }

  private static Stream<String> librariesShownBy(JavaClass type) {
    Stream<String> inherited =
        type.getAllClassesSelfIsAssignableTo().stream()
            .filter(ArchitectureTest::isLibrary)
            .map(parent -> type.getName() + " is a " + parent.getName());
    Stream<String> members =
        type.getMembers().stream()
            .filter(ArchitectureTest::isOpen)
            .filter(member -> member.getAllInvolvedRawTypes().stream().anyMatch(t -> isLibrary(t)))
            .map(member -> member.getFullName());
    return Stream.concat(inherited, members);
  }

  private static boolean isLibrary(JavaClass type) {
    return LIBRARY.matcher(type.getName()).matches();
  }

  private static boolean isOpen(HasModifiers element) {
    Set<JavaModifier> modifiers = element.getModifiers();
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }
}
