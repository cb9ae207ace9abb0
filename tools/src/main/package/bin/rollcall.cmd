@echo off
rem Starts Rollcall on Windows. The shell script beside it explains each option.
setlocal DisableDelayedExpansion
for %%I in ("%~dp0..") do set "rollcall_root=%%~fI"

set "rollcall_java="
for %%I in (java.exe) do set "rollcall_java=%%~$PATH:I"
if defined JAVA_HOME set "rollcall_java=%JAVA_HOME:"=%\bin\java.exe"
if not exist "%rollcall_java%" goto no_java

set "rollcall_options=%rollcall_root%\lib\jvm\%~1.options"
if not exist "%rollcall_options%" set "rollcall_options=%rollcall_root%\lib\jvm\default.options"

set "rollcall_signed="
pushd "%rollcall_root%\lib\signed"
for %%J in (*.jar) do call :add_signed %%J
popd

set "rollcall_cache=%LOCALAPPDATA%\rollcall\cache\%rollcall_root::=%\%rollcall_java::=%"
set "rollcall_archive=-Xshare:auto"
if exist "%rollcall_cache%\classes.jsa" set "rollcall_archive=-XX:SharedArchiveFile=%rollcall_cache%\classes.jsa"

"%rollcall_java%" "@%rollcall_root%\lib\jvm\common.options" "@%rollcall_options%" "%rollcall_archive%" "-Xbootclasspath/a:%rollcall_signed:~1%" "-Drollcall.cache=%rollcall_cache%" "-Drollcall.launcher=%~f0" %ROLLCALL_JAVA_OPTS% -jar "%rollcall_root%\lib\rollcall-tools.jar" %*
exit /b %ERRORLEVEL%

:add_signed
set "rollcall_signed=%rollcall_signed%;%rollcall_root%\lib\signed\%~1"
exit /b

:no_java
echo rollcall: needs Java 17 or later, in JAVA_HOME if that is set, else on the PATH. 1>&2
exit /b 1
