savedcmd_init/main.o := gcc -Wp,-MMD,init/.main.o.d -nostdinc -I./arch/x86/include/generated -include ../source/include/linux/kconfig.h -D__KERNEL__ -O2 -m64 -fconserve-stack -mindirect-branch=thunk-extern -fplugin=./scripts/gcc-plugins/stackleak_plugin.so --param asan-stack=1 -DKBUILD_MODNAME='"main"' -c -o init/main.o ../source/init/main.c   ; ./tools/objtool/objtool --orc init/main.o

source_init/main.o := ../source/init/main.c

deps_init/main.o := \
  ../source/include/linux/kconfig.h \

init/main.o: $(deps_init/main.o)
